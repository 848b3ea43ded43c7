"""The calibration files that `biogui calibrate` writes for matcher plugins."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from biogui.errors import BioguiError
from biogui.fusion.evidence import Calibration, parse_calibration
from biogui.messages import _
from biogui.output_files import create_directory, write_file
from biogui.paths import get_config_directory, is_absent


class _CalibrationFile(BaseModel):
    """The keys of a shipped calibration, and the version of the matcher whose scores were measured."""

    model_config = ConfigDict(allow_inf_nan=False)

    version: str
    genuine_pairs: int
    impostor_pairs: int
    lowest_crowd: float
    highest_crowd: float
    excess_range: tuple[float, float]
    table: Annotated[list[Annotated[list[float], Field(min_length=2)]], Field(min_length=2)]

    @model_validator(mode="after")
    def _validate_shape(self) -> Self:
        if len(set(map(len, self.table))) > 1 or self.excess_range[0] >= self.excess_range[1]:
            raise ValueError("table must be rectangular, and excess_range ascending")
        return self


def get_calibration_path(matcher: str) -> Path:
    return get_config_directory() / "calibration" / f"{matcher}.json"


def read_calibration(matcher: str, version: str) -> Calibration | None:
    """Return None if `matcher` has no calibration, or only one of another `version`."""
    path = get_calibration_path(matcher)
    if is_absent(path):
        return None
    try:
        stored = _CalibrationFile.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.errors()[0]["msg"]
        message = _("Cannot read the calibration {path}: {cause}. Run `biogui calibrate` again.")
        raise BioguiError(message.format(path=path, cause=cause)) from error
    return parse_calibration(stored.model_dump()) if stored.version == version else None


def write_calibration(matcher: str, version: str, calibration: dict[str, Any]) -> Path:
    path = get_calibration_path(matcher)
    create_directory(path.parent)
    write_file(path, _CalibrationFile(version=version, **calibration).model_dump_json().encode())
    return path
