import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest

from biogui.assets import RESOURCES
from biogui.engine import Engine, Outcome
from biogui.engine.profiles import get_profile
from biogui.errors import BioguiError
from biogui.matchers import MATCHERS
from biogui.matchers.external import ALL_MATCHERS, get_description_directory
from biogui.matchers.user_calibration import get_calibration_path
from tests.support.plugins import create_site

RANKS = RESOURCES / "examples" / "ranks.csv"
SCORES = sorted((RESOURCES / "examples" / "evaluation").iterdir())
METHOD_GROUP, MATCHER_GROUP = "biogui.fusion_methods", "biogui.matchers"
FIRST_ONLY = """
from biogui.fusion.methods import fuse
from biogui.plugins import FusionMethod
plugin = FusionMethod("first-only", lambda lists: fuse(lists[:1], "borda"))
"""
MATCHER_SOURCE = """
import numpy as np
from biogui.plugins import Matcher, MatcherPlugin
class Custom(Matcher):
    version = "1"
    def create_template(self, sample): return {template}
    def compare_probe(self, probe, references): return {scores}
plugin = MatcherPlugin("face.custom", Custom)
"""


@pytest.fixture(autouse=True)
def plugins(tmp_path, monkeypatch):
    yield from create_site(tmp_path, monkeypatch)


@pytest.fixture
def create_engine(plugins, synthetic_subjects):
    """Opened on request, since an engine takes the plugins that are installed when it is created."""
    engines = []

    def open_engine():
        engines.append(Engine.in_memory())
        for person in range(3):
            synthetic_subjects.enroll_subject(engines[-1], person, ("face",))
        return engines[-1]

    yield open_engine
    for engine in engines:
        engine.close()


def test_example_appears_in_commands_and_bench(biogui, plugins):
    plugins.install_example()
    statuses = {line["name"]: line["status"] for line in biogui("plugins", "--json").lines}
    assert (statuses["reciprocal-rank"], statuses["face.lbp"]) == ("ready", "uncalibrated")
    assert biogui("fuse", RANKS, "--method", "reciprocal-rank", "--json").lines[0]["consensus"][0]["person"] == "Ada"
    document = biogui("evaluate", *SCORES, "--json").lines[0]
    assert document["fusion"]["reciprocal-rank"]["rank1"] > document["matchers"]["iris"]["rank1"]


def test_broken_plugins_are_named_and_do_not_stop_a_new_process(plugins):
    plugins.install_module("first_only", METHOD_GROUP, FIRST_ONLY)
    plugins.install_module("raises", METHOD_GROUP, "import missing_dependency")
    plugins.install_module("exits", METHOD_GROUP, "raise SystemExit(3)")
    plugins.install_module("wrong_type", METHOD_GROUP, "plugin = 7")
    plugins.install_module("shadows", METHOD_GROUP, FIRST_ONLY.replace("first-only", "markov"))
    code = (
        "import atexit, sys; atexit.register(lambda: print('cv2' in sys.modules)); from biogui.cli import main; main()"
    )
    run = subprocess.run(
        [sys.executable, "-c", code, "fuse", RANKS, "--method", "first-only", "--json"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        check=True,
    )
    document, has_opencv = run.stdout.splitlines()
    assert json.loads(document)["consensus"][0]["value"] == 1
    assert has_opencv == "False"
    for text in ("raises:plugin", "missing_dependency", "exits:plugin", "wrong_type:plugin", "'markov' is already"):
        assert text in run.stderr
    assert "Traceback" not in run.stderr


def test_method_that_raises_is_reported_and_others_are_measured(biogui, plugins):
    plugins.install_module("faulty", METHOD_GROUP, FIRST_ONLY.replace('fuse(lists[:1], "borda")', "1 / 0"))
    run = biogui("fuse", RANKS, "--method", "first-only")
    assert run.status == 2
    assert "first-only needs a fix in its plugin, which raised ZeroDivisionError" in run.err
    document = biogui("evaluate", *SCORES, "--method", "first-only", "--method", "borda", "--json").lines[0]
    assert (list(document["fusion"]), list(document["unavailable"])) == (["borda"], ["first-only"])


@pytest.mark.parametrize(
    ("template", "scores", "cause"),
    [
        ("np.zeros(9000, np.uint8)", "[0] * 3", "8192 bytes"),
        ("np.zeros(4)", "[0] * 3", "uint8"),
        ("np.zeros(4, np.uint8)", "[np.nan] * 3", "finite"),
        ("np.zeros(4, np.uint8)", "[0]", "each reference"),
        ("1 / 0", "[0] * 3", "ZeroDivisionError"),
    ],
)
def test_faulty_matcher_is_named_and_default_profile_works(
    plugins, create_engine, synthetic_subjects, template, scores, cause
):
    plugins.install_module("custom", MATCHER_GROUP, MATCHER_SOURCE.format(template=template, scores=scores))
    engine, attempt = create_engine(), synthetic_subjects.make_attempt(face=1)
    with pytest.raises(BioguiError, match=f"face.custom failed.*{cause}"):
        engine.identify(attempt, "face.custom")
    assert engine.identify(attempt).lists[0].matcher in MATCHERS


def test_matcher_gives_evidence_only_after_calibration(
    biogui, plugins, create_engine, synthetic_subjects, tmp_path, monkeypatch
):
    plugins.install_example()
    attempt = synthetic_subjects.make_attempt(face=1, shot=0)
    engine = create_engine()
    result = engine.identify(attempt, "face.lbp")
    assert engine.name(result.consensus.leaders[0]) == synthetic_subjects.people[1].name
    assert (result.verdict.outcome, set(result.lists[0].evidence.values())) == (Outcome.UNDECIDED, {0})
    assert engine.verify(attempt, result.consensus.leaders[0], "face.lbp").answer == "undecided"
    sample_id = result.results[0].best_pairs[result.consensus.leaders[0]][1]
    assert engine.explain_comparison("face.lbp", attempt.samples[0], sample_id) == {}

    for person in range(3, 24):
        for shot in (0, 1, 2, 5):
            synthetic_subjects.write_images(tmp_path / "people" / str(person), person, shot, ("face",))
        if person == 4:
            assert "Calibration needs 20 people" in biogui("calibrate", "face.lbp", tmp_path / "people").err
    get_calibration_path("face.lbp").parent.mkdir(parents=True)
    get_calibration_path("face.lbp").write_text("{")
    plugins.reset_plugins()
    assert biogui("plugins").status == 1
    (summary,) = biogui("calibrate", "face.lbp", tmp_path / "people", "--json").lines
    assert summary["max_evidence"] <= 20 * np.log(summary["impostor_pairs"]) / np.log(100_000) + 0.01
    plugins.reset_plugins()
    result = create_engine().identify(attempt, "face.lbp")
    evidence = sorted(result.lists[0].evidence.values())
    assert evidence[-1] > 5 > 2 > evidence[-2]

    monkeypatch.setattr("biogui_example.matcher.LbpMatcher.version", "2")
    plugins.reset_plugins()
    assert ALL_MATCHERS["face.lbp"].load_calibration() is None


def test_version_keys_stored_templates(plugins, synthetic_subjects, tmp_path, monkeypatch):
    source = MATCHER_SOURCE.format(
        template="np.array([int(self.version)], np.uint8)", scores="references.templates[:, 0]"
    )
    plugins.install_module("custom", MATCHER_GROUP, source)
    for version in (1, 2):
        monkeypatch.setattr("custom.Custom.version", str(version))
        plugins.reset_plugins()
        with Engine.open(tmp_path / "gallery.db", "a long passphrase", create=True) as engine:
            if version == 1:
                synthetic_subjects.enroll_subject(engine, 0, ("face",))
            result = engine.identify(synthetic_subjects.make_attempt(face=0), "face.custom")
            assert list(result.lists[0].scores.values()) == [version]


def write_onnx_matcher(description, shape):
    """The model's embedding is its flattened input."""
    tensors = [onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in (("x", shape), ("y", None))]
    graph = onnx.helper.make_graph([onnx.helper.make_node("Flatten", ["x"], ["y"])], "flat", tensors[:1], tensors[1:])
    (directory := get_description_directory()).mkdir(parents=True, exist_ok=True)
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)]), directory / "flat.onnx")
    (directory / "flat.toml").write_text(
        f'name = "face.flat"\nmodel = "flat.onnx"\nwidth = 16\nheight = 24\n{description}'
    )
    ALL_MATCHERS.reset_plugins()


def test_onnx_description_sets_preprocessing_and_version(synthetic_subjects):
    sample, vectors, versions = synthetic_subjects.get_sample(0, "face"), [], set()
    for description, shape in (
        ('channels = "bgr"\nlayout = "nhwc"', (1, 24, 16, 3)),
        ("mean = [10, 20, 30]\nstd = 2", (1, 3, 24, 16)),
        ('channels = "gray"', (1, 1, 24, 16)),
    ):
        write_onnx_matcher(description, shape)
        matcher = ALL_MATCHERS["face.flat"].plugin.create_matcher()
        vectors.append(matcher.compute_vectors(sample).reshape(shape)[0])
        versions.add(matcher.version)
    bgr, normalized, gray = vectors
    assert normalized.transpose(1, 2, 0) == pytest.approx((bgr[..., ::-1] - [10, 20, 30]) / 2)
    assert gray[0] == pytest.approx(bgr @ [0.114, 0.587, 0.299], abs=1)
    assert len(versions) == 3


@pytest.mark.parametrize(
    ("description", "cause"), [("std = 0", "std"), ("colour = 1", "colour"), ("mean = [1, 2]", "each channel")]
)
def test_invalid_onnx_description_is_named(description, cause):
    write_onnx_matcher(description, (1, 3, 24, 16))
    (failure,) = ALL_MATCHERS.failures
    assert "flat.toml" in failure.origin
    assert cause in failure.cause


def test_profile_names_matchers():
    profile = get_profile("paper,face.gradient")
    assert [profile.list_matchers(trait)[0].name for trait in ("face", "ear")] == ["face.gradient", "ear.fisher"]
    assert (profile.method, get_profile("face.gradient").method) == ("markov", "markov-calibrated")
    with pytest.raises(BioguiError, match="two matchers"):
        get_profile("face.gradient,face.fisher")
