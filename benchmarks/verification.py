"""Verification by face and finger, on virtual people with degraded samples.

python -m benchmarks.verification DATA [--half a|b] [--profile default|paper]

Each virtual person is one real person's face and another's finger, with one image of each enrolled. Every probe has
one or two faults, and every attempt claims every identity in its gallery.
"""

import argparse
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from biogui.engine import Attempt, Consent, Engine
from biogui.engine.templates import create_templates
from biogui.engine.verification import Answer, Verification
from biogui.engine.workers import use_one_thread_a_job
from biogui.evaluation.metrics import compute_eer
from biogui.formats.images import read_image
from biogui.fusion.fitted import load_default_fit
from biogui.fusion.scores import fuse_scores
from biogui.fusion.thresholds import EVIDENCE_RULE, RULE_TITLES
from tools.augmentation import apply_capture_faults
from tools.corpus import CorpusEntry, read_index

TRAITS = ("face", "finger")
GALLERY_COUNT, ATTEMPT_COUNT = 5, 7


def load_subjects(data: Path, trait: str, half: str, rng: np.random.Generator) -> list[dict[str, list[CorpusEntry]]]:
    """Return each subject's images by role, with the subjects in random order."""
    subjects: dict[str, dict[str, list[CorpusEntry]]] = {}
    for entry in read_index(data, trait, half):
        subjects.setdefault(entry.subject_id, {}).setdefault(entry.role, []).append(entry)
    return [subjects[subject_id] for subject_id in rng.permutation(list(subjects))]


def generate_claims(data: Path, half: str, profile: str) -> Iterator[tuple[bool, dict[str, Verification]]]:
    """Yield whether each claim is mated, and its verification under every rule."""
    rng = np.random.default_rng(0)
    faces, fingers = (load_subjects(data, trait, half, rng) for trait in TRAITS)
    for gallery in range(GALLERY_COUNT):
        numbered_fingers = enumerate(fingers, gallery * len(fingers))
        people = [{"face": faces[number % len(faces)], "finger": finger} for number, finger in numbered_fingers]
        with Engine.in_memory() as engine:
            # One attempt makes many claims.
            engine.searcher.score_samples = lru_cache(1)(engine.searcher.score_samples)
            engine.gallery.samples.get_sample = lru_cache(len(TRAITS) * len(people))(engine.gallery.samples.get_sample)
            ids = []
            for number, person in enumerate(people):
                samples = Attempt.from_images(
                    {trait: entry["enroll"][0].path for trait, entry in person.items()}
                ).samples
                references = [(sample, create_templates(sample)) for sample in samples]
                ids.append(engine.gallery.add_person(str(number), references, Consent.on_file(TRAITS)).id)
            for subject_id, person in zip(ids, people, strict=True):
                for attempt_index in range(ATTEMPT_COUNT):
                    paths = {
                        trait: entry["probe"][attempt_index % len(entry["probe"])].path
                        for trait, entry in person.items()
                    }
                    images = {
                        trait: apply_capture_faults(read_image(path), rng, 1 + attempt_index % 2)
                        for trait, path in paths.items()
                    }
                    attempt = Attempt.from_images(images)
                    for claim in ids:
                        answers = {
                            rule: engine.verify(attempt, claim, profile, rule, record=False) for rule in RULE_TITLES
                        }
                        yield claim == subject_id, answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices="ab", default="b")
    parser.add_argument("--profile", default="default")
    options = parser.parse_args()
    use_one_thread_a_job()
    labels, answers = zip(*generate_claims(options.data, options.half, options.profile), strict=True)
    is_mated, matchers = np.array(labels), ["", ""]
    table = np.full((len(is_mated), len(TRAITS), 3), np.nan)
    for row, answer in zip(table, answers, strict=True):
        for comparison in answer[EVIDENCE_RULE].comparisons:
            column = TRAITS.index(comparison.trait)
            row[column], matchers[column] = (
                (comparison.score, comparison.quality.score, comparison.evidence),
                comparison.matcher,
            )
    scores, qualities, evidence = np.moveaxis(table, -1, 0)
    # A refused sample gets the neutral score, for single traits as for fusion.
    scores, evidence = (
        np.where(np.isnan(scores), load_default_fit().get_parameter("neutral", matchers), scores),
        np.nan_to_num(evidence),
    )

    def format_eer(values: np.ndarray) -> str:
        return f"EER {100 * compute_eer(values[is_mated], np.sort(values[~is_mated])).nearest:.2f}%"

    print(f"{is_mated.sum()} true claims and {(~is_mated).sum()} false ones")
    for column, matcher in enumerate(matchers):
        refused = 100 * np.isnan(qualities[is_mated, column]).mean()
        print(
            f"{matcher}: {format_eer(scores[:, column])}; "
            f"as evidence {format_eer(evidence[:, column])}; {refused:.0f}% refused"
        )
    unweighted = fuse_scores(scores, matchers, "sum-quality", load_default_fit(), 1)
    print(f"sum-quality with equal weights: {format_eer(unweighted)}")
    for rule in RULE_TITLES:
        fused = (
            evidence.sum(1)
            if rule == EVIDENCE_RULE
            else fuse_scores(scores, matchers, rule, load_default_fit(), qualities)
        )
        decisions = np.array([answer[rule].answer for answer in answers])
        passed = np.array(
            [bool(entry.comparisons) and entry.score > entry.threshold for entry in (a[rule] for a in answers)]
        )
        print(
            f"{rule}: {format_eer(fused)}; "
            f"true claims {100 * np.mean(decisions[is_mated] == Answer.MATCH):.1f}% match and "
            f"{100 * np.mean(decisions[is_mated] == Answer.NO_MATCH):.1f}% no match; "
            f"false ones {passed[~is_mated].sum()} above the threshold and "
            f"{np.sum(decisions[~is_mated] == Answer.MATCH)} match"
        )


if __name__ == "__main__":
    main()
