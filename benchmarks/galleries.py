"""Galleries of any size: a few rendered subjects, and others whose templates are scrambled copies of theirs."""

import time
from collections import defaultdict
from functools import cache
from itertools import batched, count, product
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Table

from benchmarks.timing import PASSPHRASE
from biogui.demo.people import SyntheticSubject, make_people
from biogui.engine import Attempt, Consent, Engine
from biogui.engine.profiles import DEFAULT_PROFILE
from biogui.engine.templates import attach_codes
from biogui.formats.images import Image, encode_jpeg
from biogui.gallery import schema
from biogui.gallery.samples import make_template_row
from biogui.matchers import MatcherSpec
from biogui.matchers.vectors import SCALE_BYTES
from biogui.traits import Sample

SAMPLE_COUNTS = {"face": 3, "ear": 3, "iris": 2}
CONSENT = Consent.on_file(SAMPLE_COUNTS)
RENDERED_COUNT = 12
_INSERT_BATCH_SIZE = 2000


@cache
def get_subjects() -> list[SyntheticSubject]:
    """Return the synthetic subjects. The first `RENDERED_COUNT` are enrolled."""
    return make_people(2 * RENDERED_COUNT, 0)


def render_images(person: SyntheticSubject, shot: int, *, profile: bool = False) -> dict[str, Image]:
    ear = person.render_head(88, shot) if profile else person.photograph("ear", shot)
    return {"face": person.render_head(0, shot), "ear": ear, "iris": person.photograph("iris", shot)}


@cache
def get_samples(index: int) -> tuple[Sample, ...]:
    shots = [render_images(get_subjects()[index], shot) for shot in range(max(SAMPLE_COUNTS.values()))]
    return Attempt.from_images(
        {trait: [shot[trait] for shot in shots[:n]] for trait, n in SAMPLE_COUNTS.items()}
    ).samples


def write_subject_images(directory: Path, person: SyntheticSubject, shots: range, *, profile: bool = False) -> Path:
    for shot in shots:
        for trait, image in render_images(person, shot, profile=profile).items():
            (directory / trait).mkdir(parents=True, exist_ok=True)
            (directory / trait / f"{shot}.jpg").write_bytes(encode_jpeg(image))
    return directory


def write_api_inputs(directory: Path) -> None:
    for person, shot, metric in product(get_subjects()[:RENDERED_COUNT], range(5, 9), ("identify", "profile")):
        attempt_directory = directory / metric / str(shot) / person.name
        write_subject_images(attempt_directory, person, range(shot, shot + 1), profile=metric == "profile")
    for person in get_subjects()[RENDERED_COUNT:]:
        write_subject_images(directory / "newcomers" / person.name, person, range(3))
        write_subject_images(directory / "strangers" / person.name, person, range(5, 6))


def populate_gallery(path: Path, size: int) -> None:
    """Create a gallery of `size` people at `path`: the rendered subjects, and distractors."""
    with Engine.open(path, PASSPHRASE, create=True) as engine:
        for index, person in enumerate(get_subjects()[:RENDERED_COUNT]):
            engine.enroll(person.name, get_samples(index), CONSENT)
        add_distractors(engine, [person.name for person in make_people(size, 0)[RENDERED_COUNT:]])


def add_distractors(engine: Engine, names: list[str]) -> None:
    """Add a person for each of `names`, with tiny crops and scrambled templates and codes of the default matchers.

    The rows are inserted in bulk, since enrolling 100,000 people one by one takes hours.
    """
    rng, database = np.random.default_rng(len(names)), engine.gallery._database
    donors = [
        [(sample, *_create_default_template(sample)) for sample in get_samples(index)]
        for index in range(RENDERED_COUNT)
    ]
    crop = {"hint": "", "measures": "{}", "geometry": b"", "jpeg": encode_jpeg(np.zeros((8, 8), np.uint8))}
    consent = {"version": CONSENT.stored_version, "text": CONSENT.text, "traits": " ".join(CONSENT.traits)}
    sample_ids, now = count(database.get_last_sample_id() + 1), time.time()
    for batch in batched(names, _INSERT_BATCH_SIZE, strict=False):
        rows: dict[Table, list[dict[str, Any]]] = defaultdict(list)
        for name in batch:
            person_id = f"p{rng.bytes(6).hex()}"
            rows[schema.people].append(
                {"id": person_id, "name": name, "folded_name": name.casefold(), "reference": "", "enrolled_at": now}
            )
            rows[schema.consents].append({"person": person_id, "given_at": now, **consent})
            for sample, spec, template in donors[rng.integers(RENDERED_COUNT)]:
                sample_id = next(sample_ids)
                fields = {"trait": sample.trait, "side": sample.side, "quality": float(sample.quality.score)}
                rows[schema.samples].append({"id": sample_id, "person": person_id, "digest": rng.bytes(32), **fields})
                rows[schema.crops].append({"sample": sample_id, **crop})
                stored = attach_codes({spec: _scramble_template(spec.trait, template, rng)})
                rows[schema.templates] += [make_template_row(sample_id, *item) for item in stored.items()]
        with database.begin_transaction():
            for table, table_rows in rows.items():
                database.insert_rows(table, table_rows)


def _create_default_template(sample: Sample) -> tuple[MatcherSpec, bytes]:
    spec = DEFAULT_PROFILE.list_matchers(sample.trait)[0]
    return spec, spec.load_matcher().create_template(sample).tobytes()


def _scramble_template(trait: str, template: bytes, rng: np.random.Generator) -> bytes:
    """Return a template that has the statistics of `template`, but matches no subject."""
    if trait == "iris":  # Half of the rings of each sector are inverted; the masks stay.
        words = np.frombuffer(template, np.uint64).copy()
        sectors = rng.integers(2**64, size=8, dtype=np.uint64)
        words[np.r_[0:32, 64:192]] ^= np.concatenate([sectors.repeat(4), sectors.repeat(16)])
        return words.tobytes()
    levels = np.frombuffer(template[:-SCALE_BYTES], np.int8)
    return (levels * (2 * rng.integers(2, size=len(levels), dtype=np.int8) - 1)).tobytes() + template[-SCALE_BYTES:]
