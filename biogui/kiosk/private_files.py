"""The kiosk's JSON files, readable only by their owner. They contain no visitor data."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from biogui import paths
from biogui.errors import BioguiError
from biogui.messages import _


def get_directory() -> Path:
    return paths.get_config_directory() / "kiosk"


def read_json(path: Path) -> dict[str, Any]:
    """Return the JSON object in `path`, or an empty one if the file is absent."""
    try:
        values = json.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise BioguiError(
            _("Cannot read {path}: {error}. Correct it or delete it.").format(path=path, error=error)
        ) from error
    if not isinstance(values, dict):
        raise BioguiError(_("{path} must hold one JSON object. Correct it or delete it.").format(path=path))
    return values


def write_json(path: Path, values: dict[str, Any]) -> None:
    """Write `values` to `path` atomically and durably."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as temporary_directory:
            temporary_path = Path(temporary_directory) / path.name
            temporary_path.touch(0o600)
            with temporary_path.open("w", encoding="utf-8") as file:
                json.dump(values, file, indent=2, ensure_ascii=False)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(path)
    except OSError as error:
        raise BioguiError(_("Cannot write {path}: {strerror}.").format(path=path, strerror=error.strerror)) from error
