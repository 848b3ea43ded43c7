"""`biogui doctor`."""

import os
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path

import typer

from biogui import models, paths
from biogui.cli.options import CLOCK_REMEDY, GalleryOption, resolve_gallery_address
from biogui.cli.output import print_line
from biogui.errors import BioguiError
from biogui.findings import Finding
from biogui.messages import _
from biogui.paths import is_absent
from biogui.ui import desktop

_LIBRARIES = {
    "numpy": "numpy",
    "numba": "numba",
    "opencv-python-headless": "cv2",
    "pillow": "PIL",
    "PySide6-Essentials": "PySide6",
    "sqlcipher3": "sqlcipher3",
    "psycopg": "psycopg",
}
_MIN_FREE_BYTES = 200_000_000


def run_doctor(gallery: GalleryOption = None) -> None:
    """Check this computer, and give the remedy for each problem. Exits with 1 if there is any.

    Example: biogui doctor --gallery staff.db
    """
    problem_count = 0
    checks = {
        _("Versions"): _check_versions(),
        _("Windows"): _check_display(),
        _("Cameras"): _check_cameras(),
        _("Models"): _check_models(),
    }
    for heading, findings in {**checks, _("Gallery"): _check_gallery(gallery)}.items():
        print_line(heading, "bold")
        for state, text in _catch_errors(findings):
            print_line(
                f"  {state:8}" + text.replace("\n", "\n" + " " * 10), {"note": "yellow", "problem": "red"}.get(state)
            )
            problem_count += state == "problem"
    raise typer.Exit(1 if problem_count else 0)


def _catch_errors(findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except BioguiError as error:
        yield Finding("problem", str(error))
    except ImportError as error:
        yield Finding("problem", _("{cause}. Install biogui again, in a new virtual environment.").format(cause=error))


def _check_versions() -> Iterator[Finding]:
    from importlib import import_module, metadata

    yield Finding(
        "ok", f"biogui {metadata.version('biogui')}, Python {platform.python_version()}, {platform.platform()}"
    )
    for library, module in _LIBRARIES.items():
        import_module(module)
        yield Finding("ok", f"{library} {metadata.version(library)}")
    for conflicting_package in ("opencv-python", "opencv-contrib-python"):
        if any(metadata.distributions(name=conflicting_package)):
            yield Finding(
                "problem",
                _("{conflicting_package} brings a second Qt. Give biogui a virtual environment of its own.").format(
                    conflicting_package=conflicting_package
                ),
            )


def _check_display() -> Iterator[Finding]:
    if desktop.has_display():
        desktop.require_display()
        yield Finding("ok", _("There is a display, and Qt has the system libraries that it needs."))
    else:
        yield Finding("note", _("There is no display, so only the commands work. For the windows, use a desktop."))
        desktop.use_offscreen_platform()


def _check_cameras() -> Iterator[Finding]:
    from biogui.capture.cameras import CameraSource, list_camera_devices

    cameras = list_camera_devices()
    if not cameras:
        yield Finding("note", _("No camera is attached. Plug one in, or use image files, directories and video files."))
    for camera in cameras:
        name = f"{camera.index}: {CameraSource(camera.key).label}"
        if camera.path.startswith("/dev/") and not os.access(camera.path, os.R_OK | os.W_OK):
            yield Finding(
                "problem",
                _("{name} may not be opened. Run: sudo usermod -aG video $USER, and log in again.").format(name=name),
            )
        else:
            yield Finding("ok", name)


def _check_models() -> Iterator[Finding]:
    if (directory := os.environ.get("BIOGUI_MODELS")) and not Path(directory).expanduser().is_dir():
        yield Finding(
            "problem",
            _("BIOGUI_MODELS names {directory}, which is not a directory. Correct it or unset it.").format(
                directory=directory
            ),
        )
    for model in models.MODELS:
        for path in models.find_damaged_copies(model):
            yield Finding(
                "problem",
                _("{path} is not {name}. Delete it, and run: biogui models --fetch").format(path=path, name=model.name),
            )
        if model_path := models.find_model(model):
            yield Finding("ok", f"{model.name}: {model_path}")
        else:
            yield Finding(
                "note",
                _("{name} is missing, so less accurate matchers are used. Run: biogui models --fetch").format(
                    name=model.name
                ),
            )


def _check_gallery(option: str | None) -> Iterator[Finding]:
    from biogui.application.maintenance import describe_clock_jump
    from biogui.engine import Engine, require_gallery

    path = resolve_gallery_address(option)
    if not option and isinstance(path, Path) and is_absent(path):
        yield Finding("note", _("There is no gallery at {path} yet. Start one with: biogui").format(path=path))
        return
    require_gallery(path)
    if not isinstance(path, Path):
        yield Finding("ok", _("The server of {url} answers, and holds a gallery.").format(url=path))
    elif os.name == "posix" and path.stat().st_mode & 0o077:
        yield Finding("problem", _("Other users can copy {path}. Make it private with chmod 600.").format(path=path))
    if isinstance(path, Path) and shutil.disk_usage(path).free < _MIN_FREE_BYTES:
        yield Finding("problem", _("The disk that holds {path} is nearly full. Free some space.").format(path=path))
    if (passphrase := os.environ.get("BIOGUI_PASSPHRASE")) is None:
        yield Finding(
            "note", _("{path} was not opened, since BIOGUI_PASSPHRASE is not set. Run: biogui check").format(path=path)
        )
        return
    with Engine.open(path, passphrase, read_only=True) as engine:
        if isinstance(path, Path) and not paths.is_writable(path):
            yield Finding(
                "problem",
                _("{path} or its directory is read-only, so nothing can be saved. Allow writing.").format(path=path),
            )
        if (retention := engine.enforce_retention()).clock_jump_seconds:
            yield Finding("problem", f"{describe_clock_jump(retention)} {_(CLOCK_REMEDY)}")
        if problems := engine.find_problems():
            yield Finding(
                "problem",
                _("{path}: {problems}. Run: biogui restore --damaged BACKUP").format(
                    path=path, problems="; ".join(problems)
                ),
            )
        else:
            yield Finding(
                "ok", _("{path} is sound. People enrolled: {count}.").format(path=path, count=engine.count_people())
            )
