"""Stored samples, and the templates that are cached for them."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Column, ColumnElement, Executable, bindparam, exists, func, select

from biogui.formats.images import Image, decode_jpeg, encode_jpeg
from biogui.gallery import clock
from biogui.gallery.database import Database
from biogui.gallery.schema import (
    complete_traits,
    crops,
    erased_files,
    removed_samples,
    sample_dates,
    samples,
    state,
    templates,
)
from biogui.traits import TRAITS, Quality, Sample, decode_geometry, encode_geometry
from biogui.traits.codes import parse_hint

MatcherVersion = tuple[str, str]
"""A matcher's name and version."""
_MAX_IDS_PER_QUERY = 1000
_HAS_TRAIT = samples.c.trait == bindparam("trait")
_HAS_MATCHER_VERSION = (templates.c.matcher == bindparam("matcher")) & (templates.c.version == bindparam("version"))
_SELECT_REVISION = select(
    select(func.coalesce(func.max(samples.c.id), 0)).scalar_subquery(), state.c.removals, state.c.restores
)
_SELECT_HAS_TRAIT = select(exists().where(_HAS_TRAIT))
_SELECT_NTH_SAMPLE = select(samples.c.id).where(_HAS_TRAIT).order_by(samples.c.id).offset(bindparam("offset")).limit(1)
_SELECT_SAMPLES = (
    select(*samples.c["id", "trait", "side", "quality", "digest"], *crops.c["hint", "measures", "geometry", "jpeg"])
    .join_from(samples, crops)
    .order_by(samples.c.id)
)
_SELECT_TEMPLATES = (
    select(*samples.c["id", "person", "quality", "side"], templates.c.data)
    # The primary key leads to one matcher's pages. An index by sample would be decrypted for all matchers.
    .outerjoin_from(
        samples,
        templates,
        (templates.c.place == bindparam("key_offset", type_=BigInteger) + samples.c.id) & _HAS_MATCHER_VERSION,
    )
    .where(_HAS_TRAIT, samples.c.id > bindparam("after_id"))
    .order_by(samples.c.id)
    .limit(bindparam("limit"))
)
# With a condition on the matcher, SQLite would scan all of its templates in `templates_by_maker`.
_SELECT_TEMPLATES_BY_KEY = select(*templates.c["matcher", "version", "sample", "data"]).where(
    templates.c.place.in_(bindparam("keys"))
)
_SELECT_MISSING_TEMPLATES = select(samples.c.id).where(
    _HAS_TRAIT,
    samples.c.id > bindparam("after_id"),
    # This index covers the query, so no page of templates is decrypted.
    ~select(templates.c.sample)
    .with_hint(templates, "INDEXED BY templates_by_maker", "sqlite")
    .where(templates.c.sample == samples.c.id, _HAS_MATCHER_VERSION)
    .exists(),
)
_COUNT_SAMPLES = select(func.count()).where(_HAS_TRAIT)
_COUNT_TEMPLATES = select(func.count()).where(_HAS_MATCHER_VERSION)
_SELECT_MISSING_COUNT = select(_COUNT_SAMPLES.scalar_subquery() - _COUNT_TEMPLATES.scalar_subquery())
_BY_PERSON_HINT = "INDEXED BY samples_by_person"
_same_side = samples.alias("same_side")
_SELECT_PARTLY_ENROLLED = (
    select(samples.c.id)
    .where(
        _HAS_TRAIT,
        ~exists().where(complete_traits.c.person == samples.c.person, complete_traits.c.trait == samples.c.trait),
        ~select(_same_side.c.id)
        .with_hint(_same_side, _BY_PERSON_HINT, "sqlite")
        .where(
            _same_side.c.person == samples.c.person,
            _same_side.c.trait == samples.c.trait,
            _same_side.c.side.in_(bindparam("sides")),
        )
        .exists(),
    )
    .limit(1)
)


class TemplateRow(NamedTuple):
    sample_id: int
    person_id: str
    quality: float
    side: str
    data: bytes | None


class Revision(NamedTuple):
    """Changes whenever any process adds or removes a sample."""

    newest_sample_id: int
    removal_count: int
    restore_count: int
    reconnect_count: int = 0
    """See `Database.reconnect_count`."""

    def is_successor_of(self, earlier: Revision) -> bool:
        """Return whether the content has evolved from `earlier`, and has not been replaced as a whole."""
        return (self.restore_count, self.reconnect_count) == (earlier.restore_count, earlier.reconnect_count)


class SampleStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_sample(self, person_id: str, sample: Sample, sample_templates: Mapping[MatcherVersion, bytes]) -> int:
        quality, database = sample.quality, self._database
        with database.begin_transaction():
            sample_id = database.insert_row(
                samples,
                person=person_id,
                trait=sample.trait,
                side=sample.side,
                quality=float(quality.score),
                digest=sample.digest,
            )
            database.insert_row(sample_dates, sample=sample_id, saved_at=clock.get_timestamp())
            database.insert_row(
                crops,
                sample=sample_id,
                hint=str(quality.hint_code or ""),
                measures=json.dumps({name: float(value) for name, value in quality.measures.items()}),
                geometry=encode_geometry(sample),
                jpeg=encode_jpeg(sample.pixels),
            )
            database.insert_rows(templates, [make_template_row(sample_id, *item) for item in sample_templates.items()])
        return sample_id

    def get_sample(self, sample_id: int) -> Sample | None:
        return self._query_samples(samples.c.id == sample_id).get(sample_id)

    def get_person_samples(self, person_id: str) -> dict[int, Sample]:
        return self._query_samples(samples.c.person == person_id)

    def get_best_image(self, person_id: str, trait: str) -> Image | None:
        best = (
            select(samples.c.id)
            .with_hint(samples, _BY_PERSON_HINT, "sqlite")
            .where(samples.c.person == person_id, samples.c.trait == trait)
            .order_by(samples.c.quality.desc(), samples.c.id)
            .limit(1)
        )
        jpeg = self._database.query_value(select(crops.c.jpeg).where(crops.c.sample == best.scalar_subquery()))
        return None if jpeg is None else decode_jpeg(jpeg)

    def get_file_digests(self, person_id: str) -> set[tuple[str, bytes]]:
        """Return the (trait, digest) pair of each file that was imported for `person_id`."""
        rows = self._database.execute_query(select(*samples.c["trait", "digest"]).where(samples.c.person == person_id))
        return {(trait, digest) for trait, digest in rows if digest}

    def find_file_owners(self, digests: Iterable[bytes]) -> set[str]:
        """Return the ids of the people who have a sample from a file with one of `digests`."""
        return set(self._query_matching(samples.c.person, samples.c.digest, filter(None, digests)))

    def find_erased_owners(self, digests: Iterable[bytes]) -> set[str]:
        """Return the ids of the erased people who had a sample from a file with one of `digests`."""
        return set(self._query_matching(erased_files.c.person, erased_files.c.digest, digests))

    def list_erased_owners(self) -> set[str]:
        return set(self._database.query_column(select(erased_files.c.person).distinct()))

    def mark_complete(self, person_id: str, trait: str) -> None:
        """Record that `person_id` has enrolled every instance of `trait`, such as both irises."""
        self._database.insert_rows(complete_traits, [{"person": person_id, "trait": trait}], on_conflict="ignore")

    def is_partly_enrolled(self, trait: str, sides: Collection[str], person_id: str | None = None) -> bool:
        """Return whether `person_id`, or anyone, has enrolled `trait` but perhaps not the instance that is presented.

        `sides` are the known sides of the presented samples.
        """
        sides = tuple(sorted(sides))
        if not person_id:
            return bool(self._database.query_cached(_SELECT_PARTLY_ENROLLED, trait=trait, sides=sides))
        query = _SELECT_PARTLY_ENROLLED.with_hint(samples, _BY_PERSON_HINT, "sqlite")
        return bool(self._database.execute_query(query.where(samples.c.person == person_id), trait=trait, sides=sides))

    def get_revision(self) -> Revision:
        ((newest_sample_id, removal_count, restore_count),) = self._database.query_cached(_SELECT_REVISION)
        return Revision(newest_sample_id, removal_count, restore_count, self._database.reconnect_count)

    def list_removed_ids(self, earlier: Revision, later: Revision) -> list[int] | None:
        """Return the samples that were removed from `earlier` to `later`, or None if the log does not cover that."""
        if not later.is_successor_of(earlier):
            return None
        positions = removed_samples.c.position.between(earlier.removal_count + 1, later.removal_count)
        removed_ids = self._database.query_column(select(removed_samples.c.sample).where(positions))
        return removed_ids if len(removed_ids) == later.removal_count - earlier.removal_count else None

    def has_trait(self, trait: str) -> bool:
        return bool(self._database.query_cached(_SELECT_HAS_TRAIT, trait=trait)[0][0])

    def has_more_samples(self, trait: str, count: int) -> bool:
        """Return whether there are more than `count` samples of `trait`, in a time that is bounded by `count`."""
        return bool(self._database.query_cached(_SELECT_NTH_SAMPLE, trait=trait, offset=count))

    def count_samples(self, trait: str) -> int:
        return self._database.query_value(_COUNT_SAMPLES, trait=trait)

    def get_first_samples(self) -> list[Sample]:
        """Return the oldest sample of each trait that has any."""
        sample_ids = [self._database.query_value(_SELECT_NTH_SAMPLE, trait=trait, offset=0) for trait in TRAITS]
        return [sample for sample_id in sample_ids if sample_id and (sample := self.get_sample(sample_id))]

    def list_templates(
        self, trait: str, matcher_version: MatcherVersion, after_id: int, limit: int
    ) -> list[TemplateRow]:
        """Return up to `limit` samples of `trait` with an id above `after_id`. `data` is None without a template."""
        matcher, version = matcher_version
        rows = self._database.execute_query(
            _SELECT_TEMPLATES,
            trait=trait,
            matcher=matcher,
            version=version,
            key_offset=_compute_key_offset(matcher),
            after_id=after_id,
            limit=limit,
        )
        return list(map(TemplateRow._make, rows))

    def get_templates(self, matcher_version: MatcherVersion, sample_ids: Iterable[int]) -> dict[int, bytes]:
        """Return the stored templates of `sample_ids`, by sample id."""
        key_offset = _compute_key_offset(matcher_version[0])
        batches = batched((key_offset + sample_id for sample_id in sample_ids), _MAX_IDS_PER_QUERY, strict=False)
        return {
            sample_id: data
            for keys in batches
            for matcher, version, sample_id, data in self._database.execute_query(_SELECT_TEMPLATES_BY_KEY, keys=keys)
            if (matcher, version) == matcher_version
        }

    def find_missing_templates(self, trait: str, matcher_version: MatcherVersion, after_id: int = 0) -> list[int]:
        """Return the ids above `after_id` of the samples of `trait` that have no template of `matcher_version`."""
        matcher, version = matcher_version
        parameters = {"trait": trait, "matcher": matcher, "version": version}
        if not after_id and not self._database.query_cached(_SELECT_MISSING_COUNT, **parameters)[0][0]:
            return []  # Counting a whole gallery is several times as fast as joining it.
        rows = self._database.query_cached(_SELECT_MISSING_TEMPLATES, **parameters, after_id=after_id)
        return [sample_id for (sample_id,) in rows]

    def save_templates(self, matcher_version: MatcherVersion, data_by_id: Mapping[int, bytes]) -> None:
        """Store templates by sample id, replacing other versions of the matcher. Deleted samples are skipped."""
        with self._database.begin_transaction():
            stored_ids = self._query_matching(samples.c.id, samples.c.id, data_by_id)
            rows = [make_template_row(sample_id, matcher_version, data_by_id[sample_id]) for sample_id in stored_ids]
            self._database.insert_rows(templates, rows, on_conflict="replace")

    def _query_samples(self, condition: ColumnElement[bool]) -> dict[int, Sample]:
        rows = self._database.execute_query(_SELECT_SAMPLES.where(condition))
        return {
            sample_id: Sample(
                trait,
                decode_jpeg(jpeg),
                Quality(score, parse_hint(hint), json.loads(measures)),
                decode_geometry(trait, geometry),
                side=side,
                digest=digest,
            )
            for sample_id, trait, side, score, digest, hint, measures, geometry, jpeg in rows
        }

    def _query_matching(self, column: Column[Any], key: Column[Any], values: Iterable[Any]) -> list[Any]:
        """Return `column` of the rows whose `key` is one of `values`."""
        query, batches = _build_matching_query(column, key), batched(values, _MAX_IDS_PER_QUERY, strict=False)
        return [value for batch in batches for value in self._database.query_column(query, keys=batch)]


@cache
def _build_matching_query(column: Column[Any], key: Column[Any]) -> Executable:
    return select(column).where(key.in_(bindparam("keys")))


def make_template_row(sample_id: int, matcher_version: MatcherVersion, data: bytes) -> dict[str, Any]:
    matcher, version = matcher_version
    key = _compute_key_offset(matcher) + sample_id
    return {"place": key, "sample": sample_id, "matcher": matcher, "version": version, "data": data}


def _compute_key_offset(matcher: str) -> int:
    """Return the number that is added to a sample id to form the primary key of a template of `matcher`."""
    return (zlib.crc32(matcher.encode()) >> 1) << 32


NewSamples = Sequence[tuple[Sample, Mapping[MatcherVersion, bytes]]]
"""Samples to store, each with its precomputed templates."""
