import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.capture import FrameSelector
from biogui.messages import Message
from biogui.traits import AcquisitionFailure, FailureCode, Hint, Quality, Sample

NO_FACE = AcquisitionFailure(Message(FailureCode.NOT_FOUND, {"trait": "face"}), Hint.SHOW_FACE)
_serial = itertools.count()


def make_sample(score=0.8, x=0, level=100, size=100):
    pixels = np.full((24, 24), level, np.uint8)
    pixels[0, :2] = divmod(next(_serial) % 65536, 256)
    box = np.float32([(x, 0), (x + size, size)])
    return Sample("face", pixels, Quality(score, None if score >= 0.6 else Hint.COME_CLOSER), outline=(box,))


def run_selector(results, rate=10, **options):
    selector = FrameSelector(**options)
    return [selector.add_result(result, index / rate) for index, result in enumerate(results)]


def make_samples(count, **options):
    return [make_sample(**options) for _ in range(count)]


@pytest.mark.parametrize("rate", [1, 3, 10, 30])
def test_the_best_steady_frame_is_chosen_at_any_rate(rate):
    best = make_sample(0.95)
    selections = run_selector([make_sample(), best, *make_samples(rate)], rate)
    assert not selections[0].finished
    assert selections[-1].samples == (best,)
    assert not selections[-1].flagged
    assert [selection.progress for selection in selections] == sorted(selection.progress for selection in selections)


def test_hint_names_the_problem():
    assert run_selector([NO_FACE])[-1].hint == "show your face to the camera"
    assert run_selector([make_sample(0.2)])[-1].hint == "come closer"
    moving = run_selector([make_sample(x=25 * index) for index in range(20)])[-1]
    assert (moving.state, moving.hint) == ("looking", "hold still")


@pytest.mark.parametrize(
    ("between", "second"), [([NO_FACE] * 6, {}), ([], {"x": 90}), ([], {"size": 170}), ([], {"level": 170})]
)
@pytest.mark.parametrize(("first_score", "second_score"), [(0.99, 0.7), (0.29, 0.15)])
def test_subject_change_discards_the_previous_candidate(between, second, first_score, second_score):
    later = make_samples(160, score=second_score, **second)
    (sample,) = run_selector([*make_samples(3, score=first_score), *between, *later])[-1].samples
    assert sample in later


def test_frame_gap_discards_the_candidate_without_counting_a_try():
    selector = FrameSelector()
    selector.add_result(make_sample(0.99), 0)
    selection = selector.add_result(make_sample(), 60)
    assert (selection.finished, selection.failed_tries) == (False, 0)
    assert selector.add_result(make_sample(), 60.6).samples[0].quality.score == 0.8


def test_single_missed_detection_is_tolerated():
    best = make_sample(0.99)
    assert run_selector([best, NO_FACE, *make_samples(5)])[-1].samples == (best,)


def test_samples_are_distinct_and_sorted_by_quality():
    selection = run_selector([make_sample(0.6 + index / 100) for index in range(25)], sample_count=3)[-1]
    scores = [sample.quality.score for sample in selection.samples]
    assert scores == sorted(set(scores), reverse=True)
    assert len(scores) == 3


def test_still_image_yields_one_sample():
    still = make_sample()
    assert run_selector([still] * 80, sample_count=3)[-1].samples == (still,)


def test_three_poor_tries_accept_the_best_usable_sample_and_flag_it():
    best = make_sample(0.25)
    selections = run_selector([*make_samples(20, score=0.15), best, *make_samples(135, score=0.15)])
    assert [selections[index].failed_tries for index in (10, 60, 110)] == [0, 1, 2]
    assert not selections[145].finished
    assert (selections[-1].samples, selections[-1].flagged) == ((best,), True)


@pytest.mark.parametrize(("result", "reason"), [(NO_FACE, "no face found"), (make_sample(0.02), "come closer")])
def test_with_nothing_usable_the_trait_is_skipped(result, reason):
    selection = run_selector([result] * 155)[-1]
    assert (selection.state, selection.samples) == ("skipped", ())
    assert reason in selection.hint
    assert not run_selector([result] * 400, try_timeout=math.inf)[-1].finished


@given(st.lists(st.tuples(st.sampled_from([None, 0, 300]), st.floats(0, 1), st.integers(1, 12)), max_size=12))
def test_selection_terminates_and_never_mixes_subjects(segments):
    results = [NO_FACE if x is None else make_sample(score, x) for x, score, count in segments for _ in range(count)]
    selection = run_selector(results + [NO_FACE] * 45, sample_count=3, try_timeout=1)[-1]
    assert selection.finished
    assert len({sample.outline[0][0, 0] for sample in selection.samples}) <= 1
    assert all(sample.quality.score >= 0.1 for sample in selection.samples)


def test_forced_capture_accepts_a_poor_sample_only_within_its_window():
    immediate, later = FrameSelector(), FrameSelector()
    for selector in (immediate, later):
        selector.force_capture(1)
        assert not selector.add_result(make_sample(0.2), 0.9).finished
    assert immediate.add_result(make_sample(0.2), 1.1).flagged
    assert not later.add_result(make_sample(0.2), 4).finished


def test_stalled_source_finishes_with_the_accepted_samples():
    selector = FrameSelector(sample_count=3)
    assert not selector.report_no_frame(100).finished
    for index in range(8):
        selector.add_result(make_sample(), 100 + index / 10)
    assert not selector.report_no_frame(101).finished
    assert len(selector.report_no_frame(103).samples) == 1


def test_tries_are_counted_only_while_prompted():
    selector = FrameSelector(try_timeout=1)
    assert not [second for second in range(10) if selector.add_result(NO_FACE, second, prompted=False).failed_tries]
    assert selector.add_result(NO_FACE, 10).failed_tries == 1


def test_sample_with_a_second_head_in_its_frame_pauses_the_capture():
    selection = run_selector([replace(sample, has_similar_bystander=True) for sample in make_samples(30)])[-1]
    assert (selection.paused, selection.samples, selection.code) == (True, (), Hint.ONE_PERSON_AT_A_TIME)
