"""Checks an installed biogui from outside the checkout: python packaging/check_package.py PATH/TO/biogui

It runs the main commands on synthetic subjects. With an X display and xdotool, as under xvfb-run, it also opens the
workstation, the demo and the kiosk. Run it with a Python that has the checkout's "test" extra installed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import PIL.Image
import pillow_heif

from biogui.assets import RESOURCES
from biogui.demo.people import make_people
from biogui.formats.images import encode_jpeg
from biogui.traits import TRAITS
from biogui.ui.workstation.pages import PAGES

PROBE_NAME = "Zoë Ørsted"
"""Not ASCII, so that listing it reads anyascii's tables."""
WINDOW_TIMEOUT_SECONDS, PAGE_SECONDS = 120, 1.5


class Installation:
    """Runs `program` in `directory`, which also holds its settings, logs and caches."""

    def __init__(self, program: Path, directory: Path) -> None:
        self.program, self.directory = program, directory
        self.environment = {
            **os.environ,
            **{f"XDG_{kind}_HOME": str(directory / kind.lower()) for kind in ("CACHE", "CONFIG", "DATA", "STATE")},
            "BIOGUI_PASSPHRASE": "a passphrase for the check",
            "HF_HUB_OFFLINE": "1",
            "PYTHONPATH": "",
        }

    def run_command(self, *arguments: str | Path) -> str:
        return subprocess.check_output([self.program, *arguments], cwd=self.directory, env=self.environment, text=True)

    def check_window(self, arguments: list[str], title: str, keys: list[str]) -> None:
        """Wait for a window whose name matches `title`, press `keys`, and expect a clean exit and an empty log."""
        with subprocess.Popen([self.program, *arguments], cwd=self.directory, env=self.environment) as process:
            try:
                search = ["xdotool", "search", "--sync", "--all", "--onlyvisible", "--pid", str(process.pid)]
                subprocess.run([*search, "--name", title, "windowfocus"], check=True, timeout=WINDOW_TIMEOUT_SECONDS)
                for key in keys:
                    time.sleep(PAGE_SECONDS)
                    subprocess.run(["xdotool", "key", key], check=True)
                time.sleep(4 * PAGE_SECONDS)
                require_condition(
                    process.poll() is None, f"biogui {arguments[0]} exited early with {process.returncode}."
                )
            finally:
                process.terminate()
        errors = "".join(path.read_text() for path in (self.directory / "state").rglob("*.log"))
        require_condition(
            not process.returncode and not errors, f"biogui {arguments[0]} exited with {process.returncode}. {errors}"
        )


def require_condition(condition: bool, failure_message: str) -> None:
    if not condition:
        sys.exit(failure_message)


def write_images(directory: Path) -> None:
    """Write three subjects to `people`, and a probe of the second to `probe`, with its face in HEIC."""
    first, second, third = make_people(3)
    references = [
        (f"people/{first.name}", first, 0),
        (f"people/{PROBE_NAME}", second, 0),
        (f"people/{third.name}", third, 0),
    ]
    for relative_path, subject, shot in [*references, ("probe", second, 1)]:
        for trait in TRAITS:
            (directory / relative_path / trait).mkdir(parents=True)
            (directory / relative_path / trait / "1.jpg").write_bytes(encode_jpeg(subject.photograph(trait, shot)))
    jpeg_path = directory / "probe/face/1.jpg"
    with PIL.Image.open(jpeg_path) as image:
        pillow_heif.from_pillow(image).save(jpeg_path.with_suffix(".heic"), quality=90)
    jpeg_path.unlink()
    shutil.copytree(directory / "probe/finger", directory / "finger_probe/finger")


def check_commands(installation: Installation) -> None:
    run_command, directory = installation.run_command, installation.directory
    run_command("enroll", "--gallery", "g.db", "--consent-on-file", "people")
    run_command("doctor", "--gallery", "g.db")
    result = json.loads(run_command("identify", "--gallery", "g.db", "--json", "probe"))
    require_condition(
        result["person"] == PROBE_NAME and len(result["matchers"]) == len(TRAITS), f"identify returned {result}"
    )
    result = json.loads(run_command("identify", "--gallery", "g.db", "--json", "--profile", "paper", "probe"))
    require_condition(result["person"] == PROBE_NAME, f"identify --profile paper returned {result}")
    result = json.loads(run_command("verify", "--gallery", "g.db", "--json", "--person", PROBE_NAME, "finger_probe"))
    require_condition(result["verdict"] == "match", f"verify returned {result}")
    score_files = sorted((RESOURCES / "examples/evaluation").glob("*.csv"))
    run_command("evaluate", *score_files, "--output", "report.html", "--figures", "figures")
    require_condition("<svg" in (directory / "report.html").read_text("utf-8"), "The report has no figure.")
    require_condition(
        {path.suffix for path in (directory / "figures").iterdir()} >= {".pdf", ".svg"}, "Figures are missing."
    )
    run_command("demo", "--screenshot", "demo.png")
    require_condition((directory / "demo.png").stat().st_size > 50_000, "The demo's window is blank.")


def main(program: Path) -> None:
    with tempfile.TemporaryDirectory() as directory:
        installation = Installation(program, Path(directory))
        write_images(installation.directory)
        check_commands(installation)
        print(f"{program} enrolls, identifies, verifies, evaluates and runs the demo off screen.")
        if os.environ.get("DISPLAY") and shutil.which("xdotool"):
            page_keys = [f"ctrl+{number}" for number in range(1, len(PAGES) + 1)]
            installation.check_window(["gui", "--gallery", "g.db"], "g.db", page_keys)
            installation.check_window(["demo"], "Demo", [])
            installation.check_window(["kiosk", "--source", "face=probe/face"], "biogui", ["space"])
            print(f"{program} opens every page of the workstation, the demo and the kiosk.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
