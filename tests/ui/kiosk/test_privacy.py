"""Visitor data must not reach other visitors' screens, outlive a visit or be written to disk."""

import os
import subprocess
import sys
import weakref
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtWidgets import QWidget

from biogui.demo.scenarios import enroll_synthetic_subjects
from biogui.engine import Engine, Identification, Outcome, TraitResult, Verdict
from biogui.errors import BioguiError
from biogui.fusion.lists import RankList
from biogui.fusion.methods import fuse
from biogui.gallery import Gallery
from biogui.kiosk.anonymization import VISITOR_ALIAS, PublicResult, anonymize_result
from biogui.kiosk.controller import Step
from biogui.kiosk.distractors import DISTRACTORS, DistractorGallery
from biogui.kiosk.visitor_service import HOUR, set_retention
from biogui.traits import Quality, Trait
from biogui.ui.results import view_model
from biogui.ui.results.figure import Figure
from tests.support.scripted_kiosk import render_view


def collect_widget_text(window):
    """Return the text, tooltip, accessible name and figure data of every widget, visible or hidden."""
    window.grab()
    texts = []
    for widget in window.findChildren(QWidget):
        texts += [widget.toolTip(), widget.accessibleName(), widget.accessibleDescription(), widget.property("text")]
        if isinstance(widget, Figure):
            texts += [repr(widget.hit_regions), repr(widget.view_model.identification), repr(widget.view_model._names)]
    return " ".join(filter(None, texts))


def test_no_other_visitors_name_or_pixels_reach_any_widget(open_scripted_kiosk):
    small_gallery = DistractorGallery()  # So few that every visitor is listed.
    list(enroll_synthetic_subjects(small_gallery.engine, DISTRACTORS[:3], ("face", "ear")))
    kiosk = open_scripted_kiosk(iris=False, distractors=small_gallery).set_visitor(0, 100)
    code = kiosk.enroll_visitor("Zebedee")
    controller, window, gallery = kiosk.controller, kiosk.window, kiosk.controller.service.engine.gallery
    secrets = ("Zebedee", f"{code[:4]} {code[4:]}", code, gallery.people()[0].id)
    assert all(secret in collect_widget_text(window) for secret in secrets[:2])
    distractor_images = [
        small_gallery.engine.picture(person.id, trait)
        for person in small_gallery.engine.gallery.people()
        for trait in person.samples
    ]
    drawn, allowed, text_by_step, switch_screen = [], [*distractor_images], {}, controller.on_step_changed

    def record_screen():
        switch_screen()
        allowed.extend(sample.pixels for sample in (controller.visit.result.samples if controller.visit.result else ()))
        text_by_step[controller.step] = text_by_step.get(controller.step, "") + collect_widget_text(window)

    controller.on_step_changed = record_screen
    with patch.object(
        view_model, "to_pixmap", lambda image, real=view_model.to_pixmap: drawn.append(image) or real(image)
    ):
        kiosk.click_button("frame.next")
        kiosk.set_visitor(1).recognize_visitor()
        assert kiosk.displayed_name is None
        controller.go_home()
        kiosk.set_visitor(1, 100).enroll_visitor("Bo")
        kiosk.set_visitor(1).recognize_visitor()
        assert kiosk.displayed_name == "Bo"
        controller.go_home()
        kiosk.set_visitor(0).enroll_visitor("Again")
        assert controller.visit.notice == "duplicate"
        kiosk.abandon_visit()
    assert "Visitor 1" in text_by_step[Step.RESULT]
    assert [secret for secret in secrets if secret in " ".join(text_by_step.values())] == []
    assert len(drawn) > 20
    assert all(any(np.array_equal(image, allowed_image) for allowed_image in allowed) for image in drawn)
    assert window.screens[Step.CAPTURE].preview.frame is None


def test_no_stored_image_is_read_and_no_probe_outlives_its_visit(open_scripted_kiosk):
    kiosk = open_scripted_kiosk(iris=False).set_visitor(0, 100)
    kiosk.enroll_visitor("Ada")
    engine = kiosk.controller.service.engine
    sample_store = engine.gallery.samples  # The search indexes hold this object too, so its methods are patched.
    with (
        patch.object(sample_store, "get_sample", wraps=sample_store.get_sample) as get_sample,
        patch.object(sample_store, "get_best_image", wraps=sample_store.get_best_image) as get_best_image,
    ):
        kiosk.set_visitor(0).recognize_visitor()
        assert (kiosk.displayed_name, get_sample.call_count, get_best_image.call_count) == ("Ada", 0, 0)
        engine.warm_up()  # Control: this reads a stored sample, which the spy must record.
        assert get_sample.called
    probes = [weakref.ref(sample) for sample in kiosk.controller.visit.result.samples]
    kiosk.abandon_visit()
    kiosk.wait_until(lambda: not any(probe() for probe in probes))


def test_no_frame_is_processed_before_consent(open_scripted_kiosk):
    kiosk = open_scripted_kiosk().set_visitor(0)
    with patch.object(Trait, "extract_sample") as extract:
        for key in ("attract.again", "frame.forget", "frame.home", "attract.start", "consent.decline"):
            kiosk.click_button(key)
            kiosk.controller.submit_nickname("Out of turn")
            feed = kiosk.controller.cameras.feeds["face"]
            feed.restart_stream()
            kiosk.wait_until(feed.get_latest_frame)
            assert not kiosk.controller.capture.session.capturing
    assert (extract.called, kiosk.enrolled_names) == (False, set())


def test_the_preview_is_blurred_outside_the_guide(open_scripted_kiosk):
    kiosk = open_scripted_kiosk().set_visitor(0)
    noise = np.random.default_rng(0).integers(0, 255, render_view(0, "face", 101).shape, np.uint8)
    kiosk.image_overrides["face"] = noise
    kiosk.begin_enrollment()
    preview = kiosk.window.current_screen.preview
    kiosk.wait_until(lambda: preview.frame and preview.frame.image[200:280, 280:360].std() > 50)
    assert preview.frame.image[:, :80].std() < 15


AUDITED_VISIT_SCRIPT = """
import os, sys
from biogui import paths
from biogui.ui import app
from tests.support.fake_cameras import shorten_delays
from tests.support.scripted_kiosk import ScriptedKiosk
app.create_application("dark")
with shorten_delays(), app.ErrorReporter(paths.get_log_path(), print):
    kiosk = ScriptedKiosk(iris=False).set_visitor(0, 100)
    kiosk.controller.service.engine.warm_up()
    kiosk.enroll_visitor("Warm"), kiosk.recognize_visitor(), kiosk.controller.service.erase_all()
    kiosk.controller.go_home()
    write_flags = os.O_WRONLY | os.O_RDWR
    sys.addaudithook(lambda event, args: event == "open" and args[2] & write_flags and print("wrote", args[0]))
    kiosk.set_visitor(1, 100).enroll_visitor("Zebedee"), kiosk.set_visitor(1).recognize_visitor()
    print(kiosk.displayed_name)
    kiosk.window.shut_down()
"""


def test_by_default_nothing_of_a_visitor_reaches_the_disk(tmp_path):
    """The first visit fills the caches of compiled code. Files written by C libraries show in the empty home."""
    directories = dict.fromkeys(("HOME", "TMPDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), str(tmp_path))
    environment = (
        os.environ | directories | {"PYTHONPATH": str(Path(__file__).parents[3]), "PYTHONDONTWRITEBYTECODE": "1"}
    )
    process = subprocess.run(
        [sys.executable, "-c", AUDITED_VISIT_SCRIPT], env=environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert process.stdout == "Zebedee\n", process.stderr
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size] == []


def test_retention_cannot_increase_and_applies_after_a_restart(open_scripted_kiosk, tmp_path, gallery_clock):
    gallery = Gallery.create_empty(tmp_path / "k.db", "secret", kiosk=True)
    set_retention(engine := Engine(gallery), 4 * HOUR)
    kiosk = open_scripted_kiosk(iris=False, engine=engine).set_visitor(0, 100)
    kiosk.enroll_visitor("Ada")
    assert "after 4 hours. They stay in an encrypted file" in gallery.list_consents(gallery.people()[0].id)[0].text
    with pytest.raises(BioguiError, match="agreed to a shorter"):
        set_retention(engine, 5 * HOUR)
    for hours, expected_count in ((3.9, 1), (4.1, 0)):
        gallery_clock.days = hours / 24
        restarted = Engine(Gallery.open_existing(gallery.path, "secret", kiosk=True))
        with restarted:
            assert len(restarted.gallery) == expected_count


def build_identification(table, prefix):
    """Return an identification from `table`, a row of scores for each trait. Ids start with `prefix`."""
    results = []
    for trait, row in zip(("face", "ear", "iris"), table, strict=False):
        scores = {f"{prefix}{index}": score for index, score in enumerate(row)}
        ranking = RankList(trait, RankList.from_scores(trait, scores).tiers, scores, scores)
        results += [TraitResult(trait, Quality.from_measures({"size": 1}, {"size": ""}), ranking, {})] * bool(row)
    consensus = fuse([result.ranking.truncate_to_depth(5) for result in results], "markov")
    leader = consensus.leaders[0] if len(consensus.leaders) == 1 else None
    verdict = Verdict(Outcome.IDENTIFIED if leader else Outcome.UNDECIDED, "", leader)
    return Identification(verdict, consensus, tuple(results), "default", 5, len(table[0]))


def generate_score_tables(max_size):
    rows = st.integers(0, max_size).map(lambda count: st.lists(st.integers(-9, 9), min_size=count, max_size=count))
    return rows.flatmap(lambda row: st.lists(row, min_size=2, max_size=3))


@given(generate_score_tables(8), generate_score_tables(8))
def test_anonymized_result_keeps_the_verdict_and_hides_every_visitor(visitors, distractor_scores):
    real, synthetic = build_identification(visitors, "real"), build_identification(distractor_scores, "extra")
    result = anonymize_result(real, PublicResult(synthetic, (), {}, {}), "Ada", [f"Visitor {n}" for n in range(9)])
    shown = result.identification
    assert shown.verdict.outcome is real.verdict.outcome
    assert "real" not in repr(result)
    assert ("Ada" in result.names.values()) == bool(real.verdict.person)
    if real.verdict.person:
        assert shown.consensus.leaders == (shown.verdict.person,) == (VISITOR_ALIAS,)
