"""Finds, verifies and downloads pretrained weights."""

import hashlib
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

from biogui import paths
from biogui.errors import BioguiError

DEFAULT_TIMEOUT_SECONDS = 60.0
QUICK_TIMEOUT_SECONDS = 4.0
"""For the automatic download that precedes a command's own work."""
TRANSIENT_RETRY_SECONDS = 600
"""Delay of the next automatic download after a timeout, a connection error or a server error."""
PERMANENT_RETRY_SECONDS = 24 * 3600
"""Delay of the next automatic download after the hub refused the file, or served other content."""


@dataclass(frozen=True)
class Model:
    name: str
    purpose: str
    repository: str
    file: str
    sha256: str
    licence: str
    revision: str
    """The hub commit to download from. If the hub lacks the file there, `main` is tried; `sha256` checks either."""


YUNET = Model(
    "YuNet",
    "finds faces",
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar_int8bq.onnx",
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    "MIT",
    "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
)
SFACE = Model(
    "SFace",
    "face.sface",
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    "Apache-2.0",
    "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
)
RESNET = Model(
    "ResNet-18",
    "ear.deep and face.deep",
    "timm/resnet18.a1_in1k",
    "model.safetensors",
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    "Apache-2.0",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
)
MODELS = (YUNET, SFACE, RESNET)

type DownloadProgress = Callable[[Model, int, int], None]
"""Called with the model, the bytes received and the total bytes."""


class ModelError(BioguiError):
    pass


@dataclass(frozen=True)
class _Failure:
    cause: str
    retry_seconds: float = TRANSIENT_RETRY_SECONDS


def find_model(model: Model) -> Path | None:
    """Return the path of a verified local copy of `model`, or None. Never uses the network."""
    return next((path for path in _list_candidate_paths(model) if _has_expected_digest(path, model)), None)


def find_damaged_copies(model: Model) -> list[Path]:
    """Return the local files that have the name of `model` but another SHA-256. They are never loaded."""
    return [path for path in _list_candidate_paths(model) if path.is_file() and not _has_expected_digest(path, model)]


def require_model(model: Model) -> Path:
    """Return the path of a verified local copy of `model`, or raise `ModelError`."""
    if path := find_model(model):
        return path
    raise ModelError(f"The {model.name} model is not on this computer. Get it with: biogui models --fetch")


def list_due_models() -> list[Model]:
    """Return the missing models whose retry delay has passed."""
    if _is_offline():
        return []
    return [model for model in MODELS if not find_model(model) and not _is_retry_delayed(model)]


def fetch(
    models: Iterable[Model], progress: DownloadProgress = lambda *_: None, timeout: float = DEFAULT_TIMEOUT_SECONDS
) -> dict[Model, str]:
    """Download those of `models` that are missing, and return the cause for each that failed.

    `timeout` is the time in seconds that the hub has for its first response.
    """
    causes: dict[Model, str] = {}
    missing = [model for model in models if not find_model(model)]
    if _is_offline():
        return dict.fromkeys(missing, "HF_HUB_OFFLINE is set")
    for model, resolved in _resolve_revisions(missing, timeout).items():
        try:
            if failure := resolved if isinstance(resolved, _Failure) else _download_model(resolved, progress):
                causes[model] = failure.cause
                _get_retry_path(model).parent.mkdir(parents=True, exist_ok=True)
                _get_retry_path(model).write_text(str(failure.retry_seconds))
        except OSError as error:
            causes[model] = f"cannot write to {error.filename}: {error.strerror}"
    return causes


def copy_model(directory: Path, model: Model) -> None:
    """Copy `model` into `directory`, which BIOGUI_MODELS can name on another computer."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if not _has_expected_digest(directory / model.file, model):
            shutil.copyfile(require_model(model), directory / model.file)
    except OSError as error:
        raise ModelError(f"Cannot copy {model.name} into {directory}: {error.strerror}.") from error


def import_hub_client() -> Any:
    """Import and return `huggingface_hub`, with telemetry off. Call it before `fetch` runs on a worker thread."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub.file_download

    huggingface_hub.logging.set_verbosity_error()
    huggingface_hub.get_session()  # Imports the HTTP transport.
    return huggingface_hub


def _list_candidate_paths(model: Model) -> list[Path]:
    candidates = [paths.get_model_directory() / model.file]
    if configured := os.environ.get("BIOGUI_MODELS"):
        directory = Path(configured).expanduser()
        candidates = [directory / model.file, directory / model.repository / model.file, *candidates]
    return candidates


def _has_expected_digest(path: Path, model: Model) -> bool:
    try:
        status = path.stat()
        return _compute_digest(path, status.st_mtime_ns, status.st_size) == model.sha256
    except OSError:
        return False


@lru_cache(maxsize=32)
def _compute_digest(path: Path, modified_ns: int, size: int) -> str:
    """Return the SHA-256 of `path`. `modified_ns` and `size` only key the cache."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def _get_retry_path(model: Model) -> Path:
    """Return the file that holds the retry delay in seconds, counted from its modification time."""
    return paths.get_model_directory() / f"{model.file}.retry"


def _is_retry_delayed(model: Model) -> bool:
    path = _get_retry_path(model)
    try:
        return 0 <= time.time() - path.stat().st_mtime < float(path.read_text())
    except OSError, ValueError:
        return False


def _resolve_revisions(models: list[Model], timeout: float) -> dict[Model, Model | _Failure]:
    """Map each of `models` to a copy with the revision that the hub serves, or to a failure.

    The client's timeouts do not cover DNS lookups, so the requests run on daemon threads that can be abandoned.
    """
    results: dict[Model, Model | _Failure] = dict.fromkeys(
        models, _Failure(f"huggingface.co did not answer within {timeout:g} s")
    )

    def resolve_revision(hub: Any, model: Model) -> None:
        for revision in (model.revision, "main"):
            try:
                url = hub.hf_hub_url(model.repository, model.file, revision=revision)
                hub.get_hf_file_metadata(url, token=False, timeout=timeout)
                results[model] = replace(model, revision=revision)
            except hub.errors.HfHubHTTPError as error:
                status = error.response.status_code
                is_permanent = status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
                if status == HTTPStatus.NOT_FOUND and revision != "main":
                    continue
                retry_seconds = PERMANENT_RETRY_SECONDS if is_permanent else TRANSIENT_RETRY_SECONDS
                results[model] = _Failure(f"huggingface.co answered {status}", retry_seconds)
            except Exception:  # noqa: BLE001  The errors of the client's transport are not part of its interface.
                results[model] = _Failure("huggingface.co cannot be reached")
            return

    threads = [
        threading.Thread(target=resolve_revision, args=(import_hub_client(), model), daemon=True) for model in models
    ]
    deadline = time.monotonic() + timeout
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    return dict(results)


def _download_model(model: Model, progress: DownloadProgress) -> _Failure | None:
    hub = import_hub_client()

    class ProgressReporter(hub.utils.tqdm):  # type: ignore[name-defined]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})
            self.received_bytes, self.total_bytes = options.get("initial", 0), options.get("total") or 0

        def update(self, byte_count: int = 1) -> None:
            self.received_bytes += byte_count
            progress(model, int(self.received_bytes), self.total_bytes)

    try:
        path = Path(
            hub.hf_hub_download(
                model.repository,
                model.file,
                revision=model.revision,
                local_dir=paths.get_model_directory(),
                token=False,
                force_download=True,
                tqdm_class=ProgressReporter,
            )
        )
    except Exception as error:  # noqa: BLE001  The errors of the client's transport are not part of its interface.
        return _Failure(f"the download was interrupted ({type(error).__name__})")
    if not _has_expected_digest(path, model):
        path.unlink()
        return _Failure("the downloaded file has an unexpected SHA-256", PERMANENT_RETRY_SECONDS)
    return None
