import numpy as np

from biogui.traits.iris.network import INPUT_SIDE, predict_regions
from biogui.traits.pose import Pyramid, get_center
from tools.synthetic_eyes import LIMBUS_BIT, PUPIL_BIT, VISIBLE_BIT, generate_example

UNSEEN_SEED = 2


def test_example_depends_only_on_seed_and_index():
    assert np.array_equal(generate_example(1, 5), generate_example(1, 5))
    assert not np.array_equal(generate_example(1, 5), generate_example(UNSEEN_SEED, 5))


def test_shipped_network_segments_unseen_generated_eyes():
    overlaps = []
    for index in range(40):
        image, labels = generate_example(UNSEEN_SEED, index)
        if labels.any():
            regions = predict_regions(Pyramid(image), get_center(image), INPUT_SIDE)
            predicted = np.stack([regions.pupil, regions.limbus, regions.visible]) > 0.5
            expected = np.stack([labels & bit > 0 for bit in (PUPIL_BIT, LIMBUS_BIT, VISIBLE_BIT)])
            overlaps.append(
                (predicted & expected).sum(axis=(1, 2)) / np.maximum((predicted | expected).sum(axis=(1, 2)), 1)
            )
    assert np.median(overlaps, axis=0).min() > 0.8
