from dataclasses import replace

import numpy as np
import pytest

from biogui.engine.identification import Identification, TraitResult
from biogui.fusion.lists import RankList
from biogui.fusion.methods import fuse
from biogui.fusion.verdict import Outcome, Verdict
from biogui.traits import Quality, Sample
from biogui.traits.codes import Hint
from biogui.ui import theme
from biogui.ui.results import ResultsView

ORDERS = {"face": "abcdefg", "ear": "cbaghde", "iris": "adhbfce"}
NAMES = ["Ada Quill", "Ben Reed", "Cy Moss", "Dee Lark", "Eli Fern", "Fay Wren", "Gus Pike", "Hal Birch"]
MAGENTA = np.full((40, 30, 3), (255, 0, 255), np.uint8)


class FakeDirectory:
    def __init__(self):
        self.names = dict(zip("abcdefgh", NAMES, strict=True))
        self.explained = []

    def name(self, person):
        return self.names.get(person)

    def get_reference(self, person):
        return {"a": "1001"}.get(person, "")

    def picture(self, person, trait):
        return MAGENTA

    def get_sample(self, sample_id):
        return Sample("face", MAGENTA, Quality(1))

    def explain_comparison(self, matcher, probe, sample_id):
        self.explained.append((matcher, chr(sample_id)))
        return {f"seen {chr(sample_id)}": MAGENTA}


@pytest.fixture
def directory():
    return FakeDirectory()


@pytest.fixture
def view(qtbot, qapp):
    if not qapp.styleSheet():
        theme.apply_theme("light")
    view = ResultsView()
    qtbot.addWidget(view)
    view.resize(1150, 640)
    view.show()
    yield view
    view.release_resources()


@pytest.fixture
def show_result(view, directory):
    def show_identification(outcome=Outcome.IDENTIFIED, traits=ORDERS, refused=()):
        results, samples = [], []
        for trait in traits:
            scores = {person: 0.9 - index / 10 for index, person in enumerate(ORDERS[trait])}
            evidence = {person: 20 * score - 12 for person, score in scores.items()}
            ranking = replace(RankList.from_scores(f"{trait}.test", scores), evidence=evidence)
            quality = Quality.from_measures(
                {"focus": 0.2 if trait == "ear" else 0.9, "size": 1}, {"focus": Hint.HOLD_STILL}
            )
            results.append(TraitResult(trait, quality, ranking, {person: (0, ord(person)) for person in scores}))
            samples.append(Sample(trait, MAGENTA, quality))
        verdict = Verdict(
            outcome, "A reason.", "a" if outcome is Outcome.IDENTIFIED else None, threshold=9.0, helpful_trait="iris"
        )
        consensus = fuse([result.ranking.truncate_to_depth(5) for result in results])
        view.show_identification(
            Identification(verdict, consensus, tuple(results), "default", 5, 8, tuple(refused)), samples, directory
        )
        view.grab()

    return show_identification
