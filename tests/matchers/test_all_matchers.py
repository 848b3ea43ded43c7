from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.matchers import MATCHERS, ReferenceSet
from biogui.matchers.binary_codes import BinaryCodes
from biogui.matchers.vectors import compute_best_cosines, normalize_vectors, quantize_vectors
from biogui.traits.face import ImageExtent


@pytest.mark.parametrize("spec", MATCHERS.values(), ids=MATCHERS)
def test_mated_reference_ranks_first_and_explanation_has_images(spec, synthetic_subjects, request):
    if spec.required_models:
        request.getfixturevalue("with_models")
    matcher, reference_data = (
        spec.load_matcher(),
        [synthetic_subjects.get_sample(person, spec.trait) for person in range(6)],
    )
    references = ReferenceSet(np.array([matcher.create_template(sample) for sample in reference_data]), np.arange(6))
    assert references.templates.dtype == np.uint8
    assert references.templates.shape[1] <= 8192
    probes = [synthetic_subjects.get_sample(person, spec.trait, 5) for person in range(6)]
    assert [matcher.compare_probe(probe, references).argmax() for probe in probes] == list(range(6))
    images = matcher.explain_comparison(probes[0], reference_data[0], references)
    assert len(images) >= 2
    assert all(image.dtype == np.uint8 and image.std() > 0 for image in images.values())


@pytest.mark.parametrize("name", ["face.gradient", "ear.gradient", "iris.gabor"])
def test_code_of_the_mated_template_leads(synthetic_subjects, name):
    spec = MATCHERS[name]
    matcher = spec.load_matcher()
    templates = [matcher.create_template(synthetic_subjects.get_sample(index, spec.trait)) for index in range(6)]
    codes = np.array([matcher.create_code(template) for template in templates])
    distractors = np.random.default_rng(0).integers(256, size=(3000, codes.shape[1]), dtype=np.uint8)
    store = BinaryCodes.create_empty(codes.shape[1], 1).append_codes(np.vstack([codes, distractors]))
    probes = [synthetic_subjects.get_sample(index, spec.trait, 5) for index in range(6)]
    assert [matcher.search_codes(probe, store).argmax() for probe in probes] == list(range(6))


@given(st.integers(0, 2**32 - 1), st.sampled_from([8, 128, 2240]))
def test_packed_vectors_keep_their_cosines(seed, length):
    probes, reference_data = normalize_vectors(np.random.default_rng(seed).standard_normal((2, 3, length), np.float32))
    cosines = compute_best_cosines(quantize_vectors(probes), quantize_vectors(reference_data))
    assert cosines == pytest.approx((probes @ reference_data.T).max(axis=0), abs=0.01)


@pytest.mark.usefixtures("with_models")
@pytest.mark.parametrize("name", ["face.sface", "face.gradient"])
def test_pixels_outside_the_source_image_are_ignored(synthetic_subjects, name):
    extent = ImageExtent(np.array([(0, 0), (191, 0), (191, 110), (0, 110)], np.float32))
    sample, other = (synthetic_subjects.get_sample(person, "face") for person in (0, 1))
    altered = replace(sample, pixels=np.vstack([sample.pixels[:125], other.pixels[125:]]))
    matcher = MATCHERS[name].load_matcher()

    def compare_samples(geometry):
        templates = matcher.create_template(replace(sample, geometry=geometry))[None]
        return matcher.compare_probe(replace(altered, geometry=geometry), ReferenceSet(templates, np.zeros(1, np.intp)))

    assert compare_samples(extent) > 0.97 > compare_samples(None)
