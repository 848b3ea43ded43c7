from itertools import chain

from biogui.capture import TurnPrompt
from biogui.capture.liveness.track import HeadTrack
from biogui.capture.queue_monitor import QueueMonitor
from biogui.engine import Attempt, Engine
from biogui.engine.continuity import detect_subject_change
from tests.support.queues import FRAME_RATE, add_bystander, enroll_head, render_visit


def test_only_people_who_turn_in_the_guide_give_samples(synthetic_subjects):
    first, onlooker, last, bystander = subjects = synthetic_subjects.people[:4]
    visits = chain(render_visit(first), render_visit(onlooker, turns=False), render_visit(last, direction=-1))
    monitor, names, last_visits = QueueMonitor(["face", "ear"], lambda: None, detect_subject_change), [], [None]
    with Engine.in_memory() as engine:
        for subject in subjects:
            enroll_head(engine, subject)
        for index, frame in enumerate(add_bystander(visits, bystander)):
            if (visit := monitor.add_frame(frame, index / FRAME_RATE)) and visit.samples:
                names.append(engine.name(engine.identify(Attempt(visit.samples), require_liveness=True).verdict.person))
            if monitor.last_visit is not last_visits[-1]:
                last_visits.append(monitor.last_visit)
    assert names == [first.name, last.name]
    assert [visit is not None for visit in last_visits[1:4]] == [True, False, True]  # The onlooker ends a greeting.


def test_track_that_outlasts_its_subject_does_not_block_the_next(synthetic_subjects, monkeypatch):
    monkeypatch.setattr(HeadTrack, "add_frame", lambda *_: True)
    monitor, prompts = QueueMonitor(["face"], lambda: None, detect_subject_change), []
    first, second = (subject.render_head(0, 100) for subject in synthetic_subjects.people[:2])
    for index, frame in enumerate([first] * 12 + [second] * 5):
        monitor.add_frame(frame, index / FRAME_RATE)
        prompts.append(monitor.state.prompt)
    assert prompts[7:12] == [TurnPrompt.LEFT] * 5
    assert prompts[-1] is TurnPrompt.AHEAD
