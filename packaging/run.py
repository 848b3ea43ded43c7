#!/usr/bin/env python3
"""Install biogui into .venv with uv, then run it there. Any Python 3 can start this launcher.

python3 packaging/run.py                the demo
python3 packaging/run.py test [...]     the tests; further arguments go to pytest
python3 packaging/run.py ARGUMENTS...   biogui ARGUMENTS...
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXECUTABLE = "Scripts/{}.exe" if os.name == "nt" else "bin/{}"
ENVIRONMENT, UV_ENVIRONMENT = ROOT / ".venv", ROOT / ".uv"
PYTHON, UV = ENVIRONMENT / EXECUTABLE.format("python"), UV_ENVIRONMENT / EXECUTABLE.format("uv")
LOCK_FILE = ROOT / "packaging" / "requirements.lock"
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()


def run_step(command: list, failure_message: str, output: int = 2) -> None:
    """Run `command` with its output on the descriptor `output`, and exit with `failure_message` if it fails."""
    if subprocess.call([str(argument) for argument in command], cwd=str(ROOT), stdout=output, stderr=output):
        print(failure_message, file=sys.stderr)
        sys.exit(2)


def install_uv() -> None:
    run_step(
        [sys.executable, "-m", "venv", "--clear", UV_ENVIRONMENT],
        "Python cannot create a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv",
    )
    pip = [UV_ENVIRONMENT / EXECUTABLE.format("python"), "-m", "pip", "--quiet", "--disable-pip-version-check"]
    run_step([*pip, "install", "--only-binary=:all:", "uv"], "uv could not be installed; pip gives the cause above.")


def install_project(extras: str) -> None:
    """Install the project with `extras`, unless .venv holds them for this checkout, Python version and lock file."""
    inputs = bytes(ROOT) + PYTHON_VERSION.encode() + LOCK_FILE.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    digest, stamp_file = hashlib.sha256(inputs).hexdigest(), ENVIRONMENT / "installed"
    stamp = stamp_file.read_text() if PYTHON.exists() and stamp_file.exists() else ""
    if stamp in (digest + extras, digest + "[test]"):
        return
    print(f"Installing into {ENVIRONMENT}. This happens once.", file=sys.stderr, flush=True)
    if not UV.exists():
        install_uv()
    if not stamp.startswith(digest):
        run_step(
            [UV, "venv", "--clear", "--python", PYTHON_VERSION, ENVIRONMENT],
            f"biogui needs Python {PYTHON_VERSION}, and uv could neither find nor download it. Install it from "
            f"https://www.python.org/downloads/ or with your package manager, then run this command again. "
            f"If it is installed, check that {ENVIRONMENT} is writable.",
            output=subprocess.DEVNULL,
        )
    options = ["--quiet", "--compile-bytecode", "--python", PYTHON, "--constraints", LOCK_FILE.relative_to(ROOT)]
    run_step(
        [UV, "pip", "install", *options, "--editable", f".{extras}"],
        "The packages could not be installed; uv gives the cause above.",
    )
    run_step([PYTHON, "-P", "-m", "biogui.demo.precompile"], "biogui is installed, but failed its first run.")
    stamp_file.write_text(digest + extras)


def main() -> None:
    arguments = sys.argv[1:] or ["demo"]
    if arguments[0] == "test":
        install_project("[test]")
        os.chdir(str(ROOT))
        run_step([PYTHON, "packaging/check_qt.py"], "The tests need Qt.")
        module = ["pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", *arguments[1:]]
        command = [str(PYTHON), "-m", *module]
    else:
        install_project("")
        command = [str(PYTHON), "-P", "-m", "biogui", *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)  # Replaces this process, so that signals reach biogui.


if __name__ == "__main__":
    main()
