import hashlib
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from biogui import models

CONTENT = b"weights" * 1000
REVISION = "a" * 40
MODEL = models.Model("Tiny", "tests", "owner/tiny", "tiny.bin", hashlib.sha256(CONTENT).hexdigest(), "MIT", REVISION)
# The hub's client reads its settings on import, so each download runs in a new process.
FETCH_SCRIPT = f"""
import json, sys
from biogui import models
from biogui.models import Model
models.MODELS, received = [{MODEL!r}], []
causes = models.fetch(models.list_due_models(), lambda _, count, total: received.append(count), float(sys.argv[1]))
print(json.dumps([list(causes.values()), received[-1:], bool(models.find_model(models.MODELS[0]))]))
"""


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.request_count += 1
        self.server.responding.wait()
        content = self.server.revisions.get(self.path.split("/")[-2])
        self.send_response(self.server.status if content else 404)
        for name, value in (("Content-Length", len(content or b"")), ("ETag", '"1"'), ("X-Repo-Commit", REVISION)):
            self.send_header(name, str(value))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD() or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub_server(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), HubHandler)
    server.revisions, server.status, server.request_count = {REVISION: CONTENT, "main": b"replaced"}, 200, 0
    server.responding = threading.Event()
    server.handle_error = lambda *_: None
    server.responding.set()
    threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    settings = {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
    environment = {**os.environ, **settings, "XDG_CACHE_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
    environment["HF_HUB_ETAG_TIMEOUT"] = environment["HF_HUB_DOWNLOAD_TIMEOUT"] = "3600"
    server.run_fetch = lambda timeout=3600: json.loads(
        subprocess.check_output([sys.executable, "-c", FETCH_SCRIPT, str(timeout)], env=environment)
    )
    yield server
    server.responding.set()
    server.shutdown()
    server.server_close()


def age_retry_file(directory, seconds):
    (path,) = directory.rglob("*.retry")
    os.utime(path, (time.time() - seconds,) * 2)


def test_the_pinned_revision_is_fetched_once_with_progress(hub_server):
    assert hub_server.run_fetch() == [[], [len(CONTENT)], True]
    request_count = hub_server.request_count
    assert (hub_server.run_fetch(), hub_server.request_count) == ([[], [], True], request_count)


def test_main_is_fetched_if_the_pinned_revision_is_absent(hub_server):
    hub_server.revisions = {"main": CONTENT}
    assert hub_server.run_fetch() == [[], [len(CONTENT)], True]


def test_a_download_with_another_digest_is_deleted(hub_server, tmp_path):
    hub_server.revisions[REVISION] = CONTENT[::-1]
    assert hub_server.run_fetch()[0] == ["the downloaded file has an unexpected SHA-256"]
    assert not list(tmp_path.rglob(MODEL.file))


def test_a_timeout_delays_the_retry_by_minutes(hub_server, tmp_path):
    hub_server.responding.clear()
    assert hub_server.run_fetch(timeout=0.2)[0][0].startswith("huggingface.co")
    hub_server.responding.set()
    assert hub_server.run_fetch() == [[], [], False]
    age_retry_file(tmp_path, 15 * 60)
    assert hub_server.run_fetch() == [[], [len(CONTENT)], True]


def test_status_403_delays_the_retry_by_a_day(hub_server, tmp_path):
    hub_server.status = 403
    assert hub_server.run_fetch()[0] == ["huggingface.co answered 403"]
    hub_server.status = 200
    age_retry_file(tmp_path, 3600)
    assert hub_server.run_fetch() == [[], [], False]


def test_the_model_directory_is_searched_and_verified(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOGUI_MODELS", str(tmp_path))
    (tmp_path / MODEL.file).write_bytes(b"something else")
    assert (models.find_model(MODEL), models.find_damaged_copies(MODEL)) == (None, [tmp_path / MODEL.file])
    (tmp_path / MODEL.file).write_bytes(CONTENT)
    models.copy_model(tmp_path / "stick", MODEL)
    assert (tmp_path / "stick" / MODEL.file).read_bytes() == CONTENT
