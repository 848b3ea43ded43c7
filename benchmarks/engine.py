"""Times the Python API in a separate process: python -m benchmarks.engine GALLERY IMAGE_DIRECTORY"""

import time

STARTED = time.perf_counter()

import json  # noqa: E402
import sys  # noqa: E402
from functools import partial  # noqa: E402
from pathlib import Path  # noqa: E402

from benchmarks.timing import PASSPHRASE, get_peak_megabytes, measure_median_seconds  # noqa: E402
from biogui.engine import Attempt, Consent, Engine  # noqa: E402
from biogui.engine.workers import use_one_thread_a_job  # noqa: E402
from biogui.formats.images import Image, read_image  # noqa: E402


def main(path: Path, image_directory: Path) -> None:
    """Another process renders `image_directory`, so that rendering does not count towards peak memory."""
    use_one_thread_a_job()
    with Engine.open(path, PASSPHRASE) as engine:
        engine.prepare()
        engine.warm_up()
        metrics = {"ready": time.perf_counter() - STARTED}

        def identify_subject(images: dict[str, Image], name: str) -> None:
            person = engine.identify(Attempt.from_images(images)).verdict.person
            if person is None or engine.name(person) != name:
                raise SystemExit(f"{name} was not identified, so the time would mean nothing.")

        def read_images(attempt_directory: Path) -> dict[str, Image]:
            return {file.parent.name: read_image(file) for file in attempt_directory.glob("*/*")}

        for metric in ("identify", "profile"):
            attempt_directories = (image_directory / metric).glob("*/*")
            metrics[metric] = measure_median_seconds(
                partial(identify_subject, read_images(attempt_directory), attempt_directory.name)
                for attempt_directory in attempt_directories
            )

        strangers = [read_images(directory) for directory in (image_directory / "strangers").iterdir()]
        metrics["stranger"] = measure_median_seconds(
            lambda images=images: engine.identify(Attempt.from_images(images)) for images in strangers * 2
        )

        added = []

        def enroll_subject(attempt: Attempt) -> None:
            consent = Consent.on_file(sample.trait for sample in attempt.samples)
            added.append(engine.enroll("Newcomer", attempt.samples, consent, override="benchmark").id)
            engine.prepare()

        new_attempts = map(Attempt.from_folder, (image_directory / "newcomers").iterdir())
        metrics["save"] = measure_median_seconds(partial(enroll_subject, attempt) for attempt in new_attempts)
        metrics["forget"] = measure_median_seconds(partial(engine.forget, person) for person in added)
    print(json.dumps({**metrics, "megabytes": get_peak_megabytes()}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
