"""Real subjects at one webcam, in real time. The videos are written to a temporary directory."""

import time
from collections import Counter

import pytest

from biogui import models
from biogui.engine import Engine
from biogui.kiosk.controller import Step
from tests.ui.enroll.test_wizard import generate_london_frames


@pytest.mark.skipif("'london' not in config.getoption('keyword')", reason="it plays minutes of video; use -k london")
@pytest.mark.parametrize("available_models", ["no_models", "resnet", "every_model"])
def test_london_subjects_are_identified_and_non_mated_are_not(
    open_kiosk, video_source, real_data, request, available_models
):
    if available_models != "no_models":
        request.getfixturevalue("with_models")
    if available_models == "resnet":
        models.copy_model(directory := request.getfixturevalue("tmp_path") / "models", models.RESNET)
        request.getfixturevalue("monkeypatch").setenv("BIOGUI_MODELS", str(directory))
    engine = Engine.in_memory()
    engine.update_settings(checks_liveness=False)  # The set has no views between 0 and 45 degrees.
    kiosk = open_kiosk(engine=engine)
    people = sorted(directory.name for directory in (real_data / "face/london").iterdir() if int(directory.name) % 2)[
        :9
    ]
    visitors, displayed_names, seconds, outcomes = people[:6], {}, [], Counter()

    def set_visitor(person, smiling):
        kiosk.controller.go_home()
        webcam = video_source(f"{person}-{smiling}", list(generate_london_frames(real_data, person, smiling)))
        kiosk.controller.cameras.overrides = {"face": webcam}
        kiosk.controller.cameras.select_sources()
        return time.monotonic()

    for person in visitors:
        start_time = set_visitor(person, False)
        assert kiosk.enroll_visitor(person), kiosk.controller.visit.notice
        seconds.append(round(time.monotonic() - start_time, 1))
    for person in people:
        start_time = set_visitor(person, True)
        assert kiosk.recognize_visitor() is Step.RESULT, kiosk.controller.visit.notice
        seconds.append(round(time.monotonic() - start_time, 1))
        displayed_names[person] = kiosk.controller.visit.result.name("you")
        outcomes[kiosk.controller.visit.result.identification.verdict.outcome.value] += 1
    print(kiosk.controller.service.engine.matchers(), dict(outcomes), seconds)
    assert displayed_names == {person: person if person in visitors else None for person in people}
