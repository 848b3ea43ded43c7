import numpy as np
import pytest

from biogui.matchers import MATCHERS, ReferenceSet
from biogui.traits import TRAITS, Sample

SUBJECT_COUNT = 6


@pytest.mark.parametrize("mirrored", [False, True])
def test_rotated_ear_is_corrected_or_rejected(synthetic_subjects, mirrored):
    matcher = MATCHERS["ear.gradient"].load_matcher()
    templates = [matcher.create_template(synthetic_subjects.get_sample(index, "ear")) for index in range(SUBJECT_COUNT)]
    references = ReferenceSet(np.array(templates), np.arange(SUBJECT_COUNT))
    mated_scores = []
    for index in range(SUBJECT_COUNT):
        image = synthetic_subjects.get_image(index, "ear")[:, :: -1 if mirrored else 1]
        for quarter_turns in (1, 2, 3):
            result = TRAITS["ear"].extract_sample(np.rot90(image, quarter_turns).copy())
            if isinstance(result, Sample):
                mated_scores.append(matcher.compare_probe(result, references)[index])
    assert min(mated_scores) > 0.5
