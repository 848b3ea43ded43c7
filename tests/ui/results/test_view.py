import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QImage
from PySide6.QtWidgets import QDialog

from biogui.engine.identification import Refused
from biogui.formats.rank_files import read_rank_queries
from biogui.fusion import inspection
from biogui.fusion.lists import RankList
from biogui.fusion.verdict import Outcome
from biogui.ui import theme
from biogui.ui.results.columns import scale_evidence
from biogui.ui.results.connectors import list_connections


def wait_for_lists(qtbot, view):
    with qtbot.waitSignal(view.loading_changed, check_params_cb=lambda is_loading: not is_loading, timeout=60_000):
        pass


def test_verdict_and_linked_selection(view, show_result, qtbot):
    show_result()
    assert view.banner.title.text() == "Identified: Ada Quill"
    assert view.banner.detail.text() == "Face and iris put Ada first; the ear (blurred) put Ada third."
    region = next(region for region in view.inspector.chain.hit_regions if region.person == "b")
    qtbot.mouseClick(view.inspector.chain, Qt.MouseButton.LeftButton, pos=region.box.center().toPoint())
    assert view.view_model.selected == "b"
    qtbot.keyClick(view.board, Qt.Key.Key_Home)
    assert view.view_model.selected == "a"


@pytest.mark.parametrize("outcome", [Outcome.UNDECIDED, Outcome.NOT_ENROLLED, Outcome.NO_SAMPLE])
def test_only_identified_verdict_shows_name(view, show_result, outcome):
    show_result(outcome, [] if outcome is Outcome.NO_SAMPLE else ["face"], [Refused("1.png", "iris", "no iris found")])
    assert "Ada" not in view.banner.title.text() + view.banner.detail.text()
    assert "1.png (no iris found)" in view.banner.refused.text()
    assert "Iris: Refused: no iris found" in view.board.accessibleDescription()


@pytest.mark.parametrize(("outcome", "expected"), [(Outcome.IDENTIFIED, "a"), (Outcome.NOT_ENROLLED, None)])
def test_only_identified_person_is_highlighted_and_crowned(view, show_result, monkeypatch, outcome, expected):
    icons = []
    monkeypatch.setattr("biogui.ui.results.board.draw_icon", lambda painter, box, name, token: icons.append(name))
    show_result(outcome)
    assert view.view_model.inspection.consensus.leaders == ("a",)
    assert (view.view_model.focus, "crown" in icons) == (expected, bool(expected))


def test_bars_show_evidence_on_fixed_scale(view, show_result):
    show_result()
    face, *_others, consensus = view.board.columns
    assert [entry.length for entry in face.entries[:2]] == pytest.approx([0.4, 0.35])  # Evidence 6 and 4.
    assert (consensus.entries[0].evidence, consensus.threshold) == (pytest.approx(6 + 2 + 6), 9)
    assert (scale_evidence(-99), scale_evidence(99)) == (0, 1)


def test_connectors_skip_columns_without_the_person(view, show_result):
    assert list_connections([{"a": 1, "b": 2}, {"b": 1}, {"a": 1}]) == [("a", 0, 2), ("b", 0, 1)]
    show_result(traits=["face", "iris"])
    assert [column.title for column in view.board.columns] == ["Ear", "Face", "Iris", "Consensus"]


def test_selected_person_stays_visible_in_every_column(view):
    tiers = tuple((f"p{index}",) for index in range(45))
    view.show_lists([RankList("face", tiers), RankList("ear", tiers[::-1])], "lists")
    for person in ("p0", "p44", "p20"):
        view.view_model.select_person(person)
        view.board.grab()
        assert sum(region.person == person for region in view.board.hit_regions) == 3
    assert len({theme.get_series_color(index).name() for index in range(60)}) == 60


def test_namesakes_show_their_references(view, show_result, directory):
    directory.names["b"] = "Ada Quill"
    show_result()
    assert list(map(view.view_model.get_name, "ab")) == ["Ada Quill (1001)", "Ada Quill (b)"]


def test_samples_tab_stays_selected_for_next_result(view, show_result):
    show_result()
    view.inspector.tabs.setCurrentWidget(view.inspector.samples)
    view.clear_result()
    show_result()
    assert view.inspector.tabs.currentWidget() is view.inspector.samples


def test_hiding_what_if_panel_restores_recorded_settings(view, show_result):
    show_result()
    assert not view.what_if.isVisible()
    view.inspector.what_if_button.click()
    view.what_if.list_depth.setValue(2)
    assert (view.what_if.isVisible(), view.view_model.is_what_if) == (True, True)
    view.inspector.what_if_button.click()
    assert (view.what_if.isVisible(), view.view_model.is_what_if) == (False, False)


def test_what_if_preserves_verdict(view, show_result):
    show_result()
    for matcher in ("face.test", "iris.test"):
        view.what_if.matchers[matcher].click()
    assert view.board.columns[-1].entries[0].person == "c"
    assert view.banner.title.text() == "Identified: Ada Quill"
    view.what_if.reset_button.click()
    assert not view.view_model.is_what_if


def test_explanation_loads_only_when_tab_is_visible(view, show_result, directory, qtbot):
    show_result()
    assert not directory.explained
    view.inspector.tabs.setCurrentIndex(3)
    qtbot.waitUntil(lambda: "seen a" in dict(view.inspector.samples.strip.images))


def test_erased_person_is_removed_from_result(view, show_result, directory):
    show_result()
    del directory.names["a"]
    view.set_directory(directory)
    assert (
        "Ada" not in view.banner.title.text() + view.board.accessibleDescription() + view.inspector.explanation.text()
    )
    assert view.view_model.get_pixmap("a") is None


def test_export_formats(view, show_result, directory, tmp_path, qtbot):
    directory.names["b"] = "=1+1"
    show_result()
    for include_images in (False, True):
        view.export_to_file(tmp_path / "r.png", include_images=include_images)
        image = QImage(str(tmp_path / "r.png"))
        assert (b"\xff\x00\xff\xff" * 9 in bytes(image.constBits())) == include_images
    for suffix in ("svg", "csv", "json"):
        view.export_to_file(tmp_path / f"r.{suffix}")
    assert "Ada Quill" in (tmp_path / "r.svg").read_text("utf-8")
    assert '"\'=1+1"' in (tmp_path / "r.csv").read_text("utf-8")
    shares = {
        view.view_model.get_name(person): share for person, share in view.view_model.inspection.consensus.values.items()
    }
    view.open_lists(tmp_path / "r.json")
    wait_for_lists(qtbot, view)
    assert view.view_model.inspection.consensus.values == pytest.approx(shares)
    assert view.banner.detail.text().startswith("No verdict")


def test_animation_ends_at_stationary_distribution(view, show_result, qtbot):
    show_result()
    graph = view.inspector.chain
    with qtbot.waitSignal(graph.animation_finished):
        graph.start_animation(150)
        graph.grab()
        assert "share 0.1250" in graph.hit_regions[0].tooltip
    graph.grab()
    assert f"share {1 / (1 + 7 * 0.15):.4f}" in graph.hit_regions[0].tooltip


def test_file_with_several_queries_offers_each(view, show_result, tmp_path, qtbot):
    (path := tmp_path / "lists.csv").write_text("query,face\nq1,Ada\nq1,Ben\nq2,Ben\nq2,Ada\n")
    view.open_lists(path)
    wait_for_lists(qtbot, view)
    assert (view.query_box.isVisible(), view.view_model.inspection.consensus.leaders) == (True, ("Ada",))
    view.query_box.activated.emit(1)
    wait_for_lists(qtbot, view)
    assert view.view_model.inspection.consensus.leaders == ("Ben",)
    show_result()
    assert not view.query_box.isVisible()


def test_lists_are_read_and_fused_off_the_gui_thread(view, tmp_path, qtbot, monkeypatch):
    threads = {}

    def record_thread(target, function):
        def call_function(*arguments, **options):
            threads.setdefault(target, set()).add(threading.current_thread())
            return function(*arguments, **options)

        monkeypatch.setattr(target, call_function)

    record_thread("biogui.ui.results.view.read_rank_queries", read_rank_queries)
    record_thread("biogui.fusion.inspection.fuse", inspection.fuse)
    record_thread("biogui.fusion.chain.build_transition_matrix", inspection.chain.build_transition_matrix)
    (path := tmp_path / "lists.csv").write_text("face,ear\nAda,Ada\nBen,Ben\n")
    view.open_lists(path)
    wait_for_lists(qtbot, view)
    view.grab()
    assert (view.view_model.source, len(threads)) == ("lists.csv", 3)
    assert threading.main_thread() not in set().union(*threads.values())


def test_lists_that_arrive_after_another_result_are_dropped(view, show_result, tmp_path, qtbot):
    (path := tmp_path / "lists.csv").write_text("face,ear\nAda,Ada\nBen,Ben\n")
    sources = []
    view.view_model.loaded.connect(lambda: sources.append(view.view_model.source))
    view.open_lists(path)
    show_result()
    qtbot.wait(200)
    view.open_lists(path.copy(tmp_path / "later.csv"))
    wait_for_lists(qtbot, view)
    assert sources == ["", "later.csv"]


def test_invalid_file_shows_its_error_and_keeps_the_result(view, show_result, tmp_path, qtbot):
    show_result()
    (path := tmp_path / "lists.csv").write_text("face,ear\nAda,Ada\nAda,Ben\n")
    view.open_lists(path)
    wait_for_lists(qtbot, view)
    assert "Ada twice" in view.findChild(QDialog).text.text()
    assert view.banner.title.text() == "Identified: Ada Quill"


def test_plugin_method_appears_in_what_if_panel(plugins, request):
    plugins.install_example()
    view = request.getfixturevalue("view")
    request.getfixturevalue("show_result")()
    view.what_if.method.setCurrentIndex(view.what_if.method.findData("reciprocal-rank"))
    assert view.view_model.inspection.consensus.method == "reciprocal-rank"
    assert view.board.columns[-1].entries[0].person == "a"
    assert "reciprocal-rank" in view.view_model.inspection.alternatives


def test_condorcet_loser_is_marked(view):
    view.show_lists([RankList("face", (("Ada",), ("Ben",), ("Cy",)))], "lists")
    view.board.grab()
    assert [region.person for region in view.board.hit_regions if "Condorcet loser" in region.tooltip] == ["Cy"]


def test_transition_matrix_is_exported_alone(view, show_result, tmp_path, monkeypatch):
    show_result()
    monkeypatch.setattr("biogui.ui.dialogs.choose_output_file", lambda parent, title, name: tmp_path / name)
    next(action for action in view.findChildren(QAction) if action.text() == "Transition matrix as SVG…").trigger()
    assert "Ada Quill" in (tmp_path / "matrix.svg").read_text("utf-8")
