"""A temporary PostgreSQL server on loopback, and a proxy in front of it that delays or cuts connections."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psycopg

PASSWORD = "p@ss/word"
QUOTED_PASSWORD = "p%40ss%2Fword"
_START_TIMEOUT_SECONDS = 120


def find_program_directory():
    """Return the directory of PostgreSQL's server programs, or None. Debian keeps them out of PATH."""
    debian_programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    program = shutil.which("initdb") or next(reversed(debian_programs), None)
    return Path(program).resolve().parent if program and os.name == "posix" else None


class PostgresServer:
    """PostgreSQL refuses to run as root, so root runs it as `nobody`."""

    def __init__(self, *, is_durable=False):
        self.programs = find_program_directory()
        self.directory = Path(tempfile.mkdtemp(prefix="biogui-postgres-", dir="/tmp"))  # TMPDIR may be private to root.
        self._account = {"user": "nobody", "extra_groups": []} if os.getuid() == 0 else {}
        self._is_durable, self._database_numbers, self._process = is_durable, itertools.count(), None
        (password_file := self.directory / "password").write_text(PASSWORD)
        for path in (self.directory, password_file) if self._account else ():
            shutil.chown(path, "nobody")
        options = ["--username=biogui", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale"]
        subprocess.run(
            [self.programs / "initdb", "--pgdata=data", "--encoding=UTF8", *options],
            cwd=self.directory,
            check=True,
            stdout=subprocess.DEVNULL,
            **self._account,
        )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def __enter__(self):
        self.start_server()
        return self

    def __exit__(self, *_arguments):
        self.stop_server()
        shutil.rmtree(self.directory)

    def start_server(self):
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        settings |= {"fsync": "on" if self._is_durable else "off", "dynamic_shared_memory_type": "mmap"}
        command = [self.programs / "postgres", "-D", "data", *(f"--{name}={value}" for name, value in settings.items())]
        deadline, log_path = time.monotonic() + _START_TIMEOUT_SECONDS, self.directory / "log"
        while time.monotonic() < deadline:
            if self._process is None or self._process.poll() is not None:  # It exits while old backends remain.
                with log_path.open("a") as log:
                    self._process = subprocess.Popen(command, cwd=self.directory, stderr=log, **self._account)
            with suppress(psycopg.OperationalError):
                psycopg.connect(self.make_url("postgres")).close()
                return
            time.sleep(0.05)
        raise TimeoutError(log_path.read_text()[-2000:])

    def stop_server(self):
        """Stop without a checkpoint, so that the next start is a crash recovery."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def kill_server(self):
        """Send SIGKILL to the server and each of its child processes."""
        self._process.send_signal(signal.SIGSTOP)  # It must not start or reap a child meanwhile.
        children = subprocess.run(["pgrep", "-P", str(self._process.pid)], capture_output=True, check=False).stdout
        for process_id in (*map(int, children.split()), self._process.pid):
            os.kill(process_id, signal.SIGKILL)
        self._process.wait()

    def make_url(self, database):
        return f"postgresql://biogui:{QUOTED_PASSWORD}@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        """Return the URL of a new, empty database."""
        name = f"gallery{next(self._database_numbers)}"
        run_sql(self.make_url("postgres"), f"CREATE DATABASE {name}")
        return self.make_url(name)

    def dump_database(self, url):
        return subprocess.run([self.programs / "pg_dump", url], capture_output=True, check=True).stdout


def run_sql(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else []


class Proxy:
    """Forwards loopback connections to the server of `url`. Each round trip takes `latency` seconds more."""

    def __init__(self, server, url, latency=0.0):
        self._server_port, self._latency, self._sockets, self._threads = server.port, latency, [], []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{server.port}/", f":{self._listener.getsockname()[1]}/")
        self.request_count = 0
        self.is_refusing = False
        self.cut_at_commit = None
        """With "before" or "after", cut the connection once, before or after the server has received a COMMIT."""
        self._start_thread(self._accept_connections)

    def __enter__(self):
        return self

    def __exit__(self, *_arguments):
        self._sockets.append(self._listener)
        self.cut_connections()
        for thread in self._threads:
            thread.join()
        for item in self._sockets:
            item.close()

    def cut_connections(self):
        _shut_down(*self._sockets)

    def _start_thread(self, target, *arguments):
        self._threads.append(thread := threading.Thread(target=target, args=arguments, daemon=True))
        thread.start()

    def _accept_connections(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                if self.is_refusing:
                    client.close()
                    continue
                server = socket.create_connection(("127.0.0.1", self._server_port))
                self._sockets += (client, server)
                for item in (client, server):
                    item.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._start_thread(self._forward_requests, client, server)
                self._start_thread(self._forward_replies, server, client)

    def _forward_requests(self, client, server):
        with suppress(OSError):
            while data := client.recv(1 << 20):
                self.request_count += 1
                time.sleep(self._latency)
                if self.cut_at_commit and data.endswith(b"COMMIT\0"):
                    moment, self.cut_at_commit = self.cut_at_commit, None
                    _shut_down(client)
                    if moment == "before":
                        break
                    server.sendall(data)
                    return  # `_forward_replies` closes `server` once it has answered.
                server.sendall(data)
        _shut_down(server)

    def _forward_replies(self, server, client):
        with suppress(OSError):
            while data := server.recv(1 << 20):
                client.sendall(data)
        _shut_down(server, client)


def _shut_down(*sockets):
    for item in sockets:
        with suppress(OSError):
            item.shutdown(socket.SHUT_RDWR)
