"""Computation of `Comparisons` from images, by the engine on an in-memory gallery."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from biogui.engine import Attempt, Consent, Engine, Identification, Refused
from biogui.engine.inputs import extract_sample
from biogui.engine.profiles import Profile, get_profile
from biogui.engine.scoring import SubjectScores
from biogui.engine.search import Searcher
from biogui.engine.templates import get_matcher_version
from biogui.engine.workers import prefetch_in_parallel
from biogui.errors import BioguiError
from biogui.evaluation.image_sets import ImageSet, Subject, TraitImage
from biogui.formats.comparisons import FAILED, Comparisons, Note, ProgressCallback, check_score_count, ignore_progress
from biogui.gallery.samples import NewSamples
from biogui.matchers import MATCHERS, MatcherSpec
from biogui.messages import _
from biogui.traits import TRAITS, Sample


class _RecordingSearcher(Searcher):
    """Retains all scores of the last search; an `Identification` holds only those of its candidates."""

    def score_samples(
        self, samples: Sequence[Sample], profile: Profile, required_ids: Collection[str] = ()
    ) -> dict[MatcherSpec, SubjectScores]:
        self.last_scores = super().score_samples(samples, profile, required_ids)
        return self.last_scores


class ImageEvaluation:
    """Holds the references in memory. Probes are discarded after scoring, and read again for inspection."""

    def __init__(self, images: ImageSet, profile: str = "default") -> None:
        self._images, self._profile = images, get_profile(profile)
        subjects = images.subjects
        self._attempts = [
            (index, trait_images) for index, subject in enumerate(subjects) for trait_images in subject.attempts
        ]
        traits = {image.trait for _, trait_images in self._attempts for image in trait_images}
        if len(subjects) < 2 or not traits:
            raise BioguiError(_("An evaluation needs two people, and more images of someone than are enrolled."))
        self._specs = {trait: self._profile.list_matchers(trait)[0] for trait in TRAITS if trait in traits}
        check_score_count(len(self._attempts), len(subjects), len(traits))
        self._reference_sources: dict[bytes, str] = {}
        """By the hash of each reference's pixels."""
        self._refused = list(images.refused)
        self.ids: list[str | None] = []
        """The gallery id of each subject, or None after a failure to enroll."""
        self.engine = Engine.in_memory()
        self.engine.searcher = self._searcher = _RecordingSearcher(self.engine.gallery, is_exhaustive=True)

    def close(self) -> None:
        self.engine.close()

    def compute_comparisons(self, report_progress: ProgressCallback = ignore_progress) -> Comparisons:
        """Enroll the references and score every attempt. May be called only once."""
        self._enroll_subjects(report_progress)
        ids, subjects, traits = self.ids, self._images.subjects, list(self._specs)
        subject_indices = np.array([self._searcher.subject_index.get_index(person) if person else -1 for person in ids])
        has_reference = {
            trait: np.array([any(image.trait == trait for image in subject.enrolled) for subject in subjects])
            for trait in traits
        }
        scores = np.full((len(self._attempts), len(subjects), len(traits)), np.nan)
        evidence, qualities = np.zeros(scores.shape), np.zeros((len(scores), len(traits)))
        verdicts, kept_rows = Counter[str](), []
        for row, (attempt, duplicates) in enumerate(prefetch_in_parallel(self._read_attempt, range(len(scores)))):
            report_progress(_("Matching"), row, len(scores))
            self._refused += [Note(refused.source, refused.reason) for refused in attempt.refused] + duplicates
            attempted_traits = {sample.trait for sample in attempt.samples}
            attempted_traits |= {refused.trait for refused in attempt.refused}
            if not attempted_traits:
                continue
            kept_rows.append(row)
            verdict = self.engine.identify(attempt, self._profile.name, record=False).verdict
            is_misidentified = verdict.person not in (None, ids[self._attempts[row][0]])
            verdicts["wrong_person" if is_misidentified else verdict.outcome.value] += 1
            for trait in attempted_traits:
                scores[row, has_reference[trait], traits.index(trait)] = FAILED
            for spec, scored in self._searcher.last_scores.items():
                column, known = traits.index(spec.trait), has_reference[spec.trait] & (subject_indices >= 0)
                known &= subject_indices < len(scored.score)
                scores[row, known, column] = scored.score[subject_indices[known]]
                evidence[row, known, column] = scored.evidence[subject_indices[known]]
            for sample in attempt.samples:
                qualities[row, traits.index(sample.trait)] = sample.quality.score
        return self._build_comparisons(kept_rows, scores, evidence, qualities, verdicts)

    def identify_attempt(self, attempt: int) -> tuple[Identification, Sequence[Sample]]:
        """Repeat the search for the attempt at index `attempt`. Return the result and the probe samples."""
        probe_attempt, _duplicates = self._read_attempt(attempt)
        return self.engine.identify(probe_attempt, self._profile.name, record=False), probe_attempt.samples

    def _build_comparisons(
        self,
        kept_rows: list[int],
        scores: np.ndarray,
        evidence: np.ndarray,
        qualities: np.ndarray,
        verdicts: Counter[str],
    ) -> Comparisons:
        usable = np.isfinite(scores).any((0, 1))
        if not usable.any():
            first = (
                _(" For example, {subject}: {text}.").format(
                    subject=self._refused[0].subject, text=self._refused[0].text
                )
                if self._refused
                else ""
            )
            raise BioguiError(_("No probe could be compared with anyone.{first}").format(first=first))
        subjects, notes = self._images.subjects, [*self._images.notes, Note(_("Profile"), self._profile.name)]
        notes += [
            Note(trait.capitalize(), _("left out: no probe could be compared"))
            for trait, is_usable in zip(self._specs, usable, strict=True)
            if not is_usable
        ]
        notes += [
            Note(spec.name, _("not calibrated, so it ranks people but gives no evidence"))
            for spec in self._specs.values()
            if not spec.evidence_from and spec.load_calibration() is None
        ]
        self._attempts = [self._attempts[row] for row in kept_rows]
        names, counts = [], Counter[int]()
        for person, _images in self._attempts:
            counts[person] += 1
            names.append(_("{name}, attempt {number}").format(name=subjects[person].name, number=counts[person]))
        return Comparisons(
            tuple(spec.name for spec, used in zip(self._specs.values(), usable, strict=True) if used),
            tuple(names),
            tuple(subject.name for subject in subjects),
            scores[kept_rows][..., usable],
            np.array([person for person, _images in self._attempts]),
            evidence[kept_rows][..., usable],
            qualities[kept_rows][:, usable],
            notes=notes,
            refused=self._refused,
            verdicts=dict(verdicts),
        )

    def _enroll_subjects(self, report_progress: ProgressCallback) -> None:
        """Enroll without duplicate checks, since similar subjects are part of what is measured."""
        subjects, ids = self._images.subjects, self.ids
        consent = Consent(_("Held in memory for an evaluation."), tuple(self._specs))
        for subject, (attempt, samples) in zip(
            subjects, prefetch_in_parallel(self._extract_references, subjects), strict=True
        ):
            report_progress(_("Enrolling"), len(ids), len(subjects))
            self._refused += [Note(refused.source, refused.reason) for refused in attempt.refused]
            self._reference_sources |= {_hash_pixels(sample): sample.source for sample in attempt.samples}
            ids.append(self.engine.gallery.add_person(subject.name, samples, consent).id if samples else None)

    def _extract_references(self, subject: Subject) -> tuple[Attempt, NewSamples]:
        attempt = Attempt.from_results(
            _extract_sample(image) for image in subject.enrolled if image.trait in self._specs
        )
        samples = []
        for sample in attempt.samples:
            matcher_spec = self._specs[sample.trait]
            specs = {matcher_spec, MATCHERS.get(matcher_spec.evidence_from or "", matcher_spec)}
            samples.append(
                (
                    sample,
                    {
                        get_matcher_version(spec): spec.load_matcher().create_template(sample).tobytes()
                        for spec in specs
                    },
                )
            )
        return attempt, samples

    def _read_attempt(self, attempt: int) -> tuple[Attempt, list[Note]]:
        """Return the attempt without the probes that duplicate a reference, and a note for each of those."""
        extractions, duplicates = [], []
        for extracted in map(_extract_sample, self._attempts[attempt][1]):
            if isinstance(extracted, Sample) and (source := self._reference_sources.get(_hash_pixels(extracted))):
                duplicates.append(
                    Note(extracted.source, _("the same image is in the gallery, as {source}").format(source=source))
                )
            else:
                extractions.append(extracted)
        return Attempt.from_results(extractions), duplicates


def _extract_sample(image: TraitImage) -> Sample | Refused:
    return extract_sample(image.trait, image.source if isinstance(image.source, Path) else image.source())


def _hash_pixels(sample: Sample) -> bytes:
    """Return a hash of the pixels, which is independent of the file's name, format and metadata."""
    return hashlib.sha256(np.ascontiguousarray(sample.pixels).data).digest()
