"""Fit the trainable fusion methods for the built-in matchers.

    python -m tools.fit_fusion DATA

Requires all models. Uses only the even-numbered subjects. The output contains score statistics and no image data.
"""

import argparse
from collections.abc import Mapping
from itertools import product
from pathlib import Path

import numpy as np

from biogui.fusion import training
from biogui.fusion.fitted import DEFAULT_FIT_PATH, Fit
from biogui.matchers import MATCHERS
from biogui.traits import TRAITS
from tools.trials import Trial, extract_samples, run_trial

ATTEMPT_COUNT = 2000
GALLERY_SIZE = 20
"""Subjects per attempt: more than the longest candidate list, and no more than the smallest set's subject count."""


def sample_virtual_attempts(trials: list[Trial], rng: np.random.Generator) -> np.ndarray:
    """Return attempts x subjects x matchers. The mated subject is first, followed by subjects from the same sensor."""
    probes, references = trials[0].probes, trials[0].references
    subject_ids = np.array([entry.subject_id for entry in references])
    people, first = np.unique(subject_ids, return_index=True)
    sensors = np.array([entry.set for entry in references])[first]
    scores = np.stack([trial.scores for trial in trials], axis=-1)
    best = np.stack([scores[:, subject_ids == person].max(axis=1) for person in people], axis=1)
    attempts = []
    for row in rng.choice([row for row, probe in enumerate(probes) if probe.subject_id in people], ATTEMPT_COUNT):
        order = np.lexsort((rng.random(len(people)), sensors != probes[row].set, people != probes[row].subject_id))
        attempts.append(best[row, order[:GALLERY_SIZE]])
    return np.array(attempts)


def fit_trials(trials: Mapping[str, Trial]) -> Fit:
    """Pair traits at random into virtual subjects, and fit joint models for each choice of one matcher per trait."""
    rng = np.random.default_rng(0)
    by_trait = [[name for name in trials if MATCHERS[name].trait == trait] for trait in TRAITS]
    scores = np.concatenate(
        [sample_virtual_attempts([trials[name] for name in trait_matchers], rng) for trait_matchers in by_trait],
        axis=-1,
    )
    mated = np.broadcast_to(np.arange(GALLERY_SIZE) == 0, scores.shape[:2])
    choices = (
        [name for name in choice if name] for choice in product(*([*trait_matchers, ""] for trait_matchers in by_trait))
    )
    return training.fit_methods(
        [name for trait_matchers in by_trait for name in trait_matchers], scores, mated, filter(None, choices)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data_directory, trials = parser.parse_args().data, {}
    for trait in TRAITS:
        labeled_samples = extract_samples(data_directory, trait)
        trials |= {name: run_trial(name, labeled_samples) for name, spec in MATCHERS.items() if spec.trait == trait}
    fit_trials(trials).save_npz(DEFAULT_FIT_PATH)


if __name__ == "__main__":
    main()
