"""`biogui evaluate`."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from biogui.cli.options import JsonOption, ProfileOption
from biogui.cli.output import print_json_line, print_line, print_message, print_table, show_progress
from biogui.errors import BioguiError
from biogui.messages import _
from biogui.output_files import create_directory, validate_output_path

if TYPE_CHECKING:
    from biogui.evaluation.results import Evaluation
    from biogui.formats.comparisons import ProgressCallback

_IMAGES_PANEL, _SCORES_PANEL = _("Images"), _("Score files (all inferred unless given)")
_PROTOCOL_PANEL, _REPORT_PANEL, _EXPORT_PANEL = _("Protocol"), _("What to report"), _("Export")


def _make_option(panel: str, text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


def evaluate_systems(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PEOPLE | FILE...]", help=_("A directory of people, or score files.")),
    ] = None,
    scores: Annotated[bool, typer.Option("--scores", help=_("The arguments are score files, one a matcher."))] = False,
    output: Annotated[
        list[Path] | None,
        _make_option(
            _EXPORT_PANEL,
            _("Save an .html report, .csv, .json, .tex, or a plot as .svg or .pdf."),
            "FILE",
            "--output",
            "-o",
        ),
    ] = None,
    as_json: JsonOption = False,
    profile: ProfileOption = "default",
    trait: Annotated[
        list[str] | None, _make_option(_IMAGES_PANEL, _("A directory to pair into virtual people."), "TRAIT=DIRECTORY")
    ] = None,
    shots: Annotated[int, _make_option(_IMAGES_PANEL, _("Images to enroll of each person and trait."))] = 1,
    attempts: Annotated[int | None, _make_option(_IMAGES_PANEL, _("The most attempts by one person."))] = None,
    shuffle: Annotated[
        bool, _make_option(_IMAGES_PANEL, _("Take images at random, not by name."), None, "--shuffle")
    ] = False,
    enroll: Annotated[
        list[str] | None, _make_option(_IMAGES_PANEL, _("Files to enroll before others."), "PATTERN")
    ] = None,
    exclude: Annotated[list[str] | None, _make_option(_IMAGES_PANEL, _("Files to leave out."), "PATTERN")] = None,
    distances: Annotated[
        list[str] | None, _make_option(_SCORES_PANEL, _("A matcher whose lower scores are better."), "NAME")
    ] = None,
    similarities: Annotated[
        list[str] | None, _make_option(_SCORES_PANEL, _("One whose higher scores are."), "NAME")
    ] = None,
    probes: Annotated[
        str | None, _make_option(_SCORES_PANEL, _("Where matrices have their probes."), "rows|columns")
    ] = None,
    genuine: Annotated[
        str | None, _make_option(_SCORES_PANEL, _("What genuine pairs' ids have in common."), "id|prefix")
    ] = None,
    failure_code: Annotated[
        list[str] | None, _make_option(_SCORES_PANEL, _("A score that means failure."), "NUMBER|none")
    ] = None,
    histogram: Annotated[
        bool | None, _make_option(_SCORES_PANEL, _("Impostor lists hold counts of the scores 0, 1, 2…"))
    ] = None,
    missing_mate: Annotated[
        str | None, _make_option(_SCORES_PANEL, _("A probe whose mate is in no top-k list."), "miss|stranger")
    ] = None,
    method: Annotated[
        list[str] | None,
        _make_option(_PROTOCOL_PANEL, _("A fusion method; by default, all that `biogui plugins` lists."), "NAME"),
    ] = None,
    depth: Annotated[int, _make_option(_PROTOCOL_PANEL, _("How much of each list the rank methods fuse."))] = 5,
    splits: Annotated[
        int, _make_option(_PROTOCOL_PANEL, _("How many times to halve the people, for fitting and testing."))
    ] = 1,
    seed: Annotated[int, _make_option(_PROTOCOL_PANEL, _("For the splits, the pairing and --shuffle."))] = 0,
    ties: Annotated[
        str, _make_option(_PROTOCOL_PANEL, _("The right person's place in a tie."), "share|worst|best")
    ] = "share",
    development: Annotated[
        str | None,
        _make_option(_PROTOCOL_PANEL, _("Set fits and thresholds on these people; test on the rest."), "PERCENT|FILE"),
    ] = None,
    far: Annotated[
        list[float] | None,
        _make_option(_REPORT_PANEL, _("A FAR or FMR at which to give the GAR and FNMR; may be 0."), "PERCENT"),
    ] = None,
    fpir: Annotated[
        list[float] | None, _make_option(_REPORT_PANEL, _("An FPIR at which to give the FNIR."), "PERCENT")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        _make_option(_REPORT_PANEL, _("A fixed threshold, for all or for one matcher or method."), "VALUE|NAME=VALUE"),
    ] = None,
    groups: Annotated[
        Path | None, _make_option(_REPORT_PANEL, _("A table of id and group, for results by group."), "FILE")
    ] = None,
    compare: Annotated[
        list[str] | None,
        _make_option(_REPORT_PANEL, _("Test every pair of these for a significant difference."), "NAME,NAME..."),
    ] = None,
    sweep_matchers: Annotated[
        bool, _make_option(_REPORT_PANEL, _("Also fuse every subset of the matchers."), None, "--sweep-matchers")
    ] = False,
    sweep_depth: Annotated[
        list[int] | None, _make_option(_REPORT_PANEL, _("A list depth to sweep over."), "DEPTH")
    ] = None,
    plot: Annotated[
        Literal["cmc", "roc", "det", "open-set", "scores"],
        _make_option(_EXPORT_PANEL, _("The plot that -o saves as .svg or .pdf.")),
    ] = "cmc",
    curve: Annotated[
        list[str] | None,
        _make_option(_EXPORT_PANEL, _("A matcher or method to draw, in place of the usual ones."), "NAME"),
    ] = None,
    figures: Annotated[
        Path | None,
        _make_option(_EXPORT_PANEL, _("Save every plot as SVG and PDF, and the tables as LaTeX."), "DIRECTORY"),
    ] = None,
    save_scores: Annotated[
        Path | None, _make_option(_EXPORT_PANEL, _("Save each method's fused scores as CSV."), "DIRECTORY")
    ] = None,
) -> None:
    """Measure each matcher and fusion method on your images or scores.

    Example: biogui evaluate people/ -o report.html
    """
    from biogui.evaluation import protocol as protocols
    from biogui.evaluation import report, runner, summary
    from biogui.evaluation.charts import ChartKind
    from biogui.evaluation.fused_scores import get_score_path, save_fused_scores
    from biogui.evaluation.serialization import serialize_evaluation
    from biogui.evaluation.subject_lists import read_groups
    from biogui.fusion.methods import METHODS

    paths, output = paths or [], output or []
    protocol = protocols.EvaluationProtocol(
        methods=tuple(method or METHODS),
        depth=depth,
        splits=splits,
        seed=seed,
        ties=ties,
        target_fmrs=protocols.parse_percentages(far or ()) or protocols.DEFAULT_TARGET_FMRS,
        target_fpirs=protocols.parse_percentages(fpir or ()) or protocols.DEFAULT_TARGET_FPIRS,
        thresholds=protocols.parse_thresholds(threshold or ()),
        development=None if development is None else _parse_development(development),
        groups=read_groups(groups) if groups else {},
        compared_pairs=tuple(dict.fromkeys(pair for names in compare or () for pair in _parse_pairs(names))),
        sweep_matchers=sweep_matchers,
        sweep_depths=tuple(dict.fromkeys(sweep_depth or ())),
    )
    for output_path in output:
        validate_output_path(output_path, report.FORMATS)
    score_paths = [get_score_path(save_scores, name) for name in protocol.methods] if save_scores else []
    inputs = {Path(path).resolve() for path in (*paths, groups, development) if path}
    for output_path in (*output, *score_paths):
        if output_path.resolve() in inputs:
            raise BioguiError(
                _("{output_path} is one of the inputs. Choose another name for the output.").format(
                    output_path=output_path
                )
            )
    from_scores = scores or any(path.is_file() for path in paths)
    if bool(paths) == bool(trait) or (len(paths) > 1 and not from_scores):
        raise BioguiError(
            _("Give one directory of people, or --trait TRAIT=DIRECTORY for each trait, or --scores FILE...")
        )
    for directory in filter(None, (figures, save_scores)):
        create_directory(directory)
    with show_stages() as report_progress:
        if from_scores:
            from biogui.formats.format_detection import FormatOverrides, combine_directions, parse_failure_codes
            from biogui.formats.score_files import read_score_files

            directions, codes = combine_directions(distances, similarities), parse_failure_codes(failure_code or ())
            overrides = FormatOverrides(directions, probes, genuine, codes, histogram, missing_mate)
            comparisons = read_score_files(paths, overrides, report_progress)
        else:
            from biogui.engine.workers import use_one_thread_a_job
            from biogui.evaluation.image_sets import ImageSelection, build_virtual_subjects, read_subject_directory
            from biogui.evaluation.matching import ImageEvaluation

            use_one_thread_a_job()
            selection = ImageSelection(shots, attempts, shuffle, seed, enroll or (), exclude or ())
            images = (
                build_virtual_subjects(list(map(_parse_trait_directory, trait)), selection)
                if trait
                else read_subject_directory(paths[0], selection)
            )
            with closing(ImageEvaluation(images, profile)) as run:
                comparisons = run.compute_comparisons(report_progress)
        runner.validate_system_names(comparisons, protocol, curve or ())
        evaluation = runner.run_evaluation(comparisons, protocol, report_progress)
    if as_json:
        print_json_line(serialize_evaluation(evaluation))
    else:
        _print_metrics(evaluation)
    for subject, text in summary.collect_notes(evaluation):
        print_message(f"{subject}: {text}.", "dim")
    for file, reason in comparisons.refused:
        print_message(_("Refused {file}: {reason}.").format(file=file, reason=reason), "yellow")
    curves = dict.fromkeys(ChartKind, curve) if curve else {}
    for output_path in output:
        report.save_report(evaluation, output_path, ChartKind(plot), curves)
    if figures:
        report.save_figures(evaluation, figures, curves)
    if save_scores:
        save_fused_scores(evaluation, save_scores)
    if comparisons.refused:
        raise typer.Exit(1)


def _parse_development(option: str) -> float | frozenset[str]:
    """Return the fraction if `option` is a percentage, and otherwise the subject ids in the file that it names."""
    from biogui.evaluation.subject_lists import read_subject_ids

    try:
        return float(option.removesuffix("%")) / 100
    except ValueError:
        return read_subject_ids(Path(option).expanduser())


def _parse_pairs(option: str) -> list[tuple[str, str]]:
    if pairs := list(combinations(dict.fromkeys(name.strip() for name in option.split(",") if name.strip()), 2)):
        return pairs
    raise BioguiError(
        _("--compare takes two or more names, such as markov,borda, not {option!r}.").format(option=option)
    )


def _parse_trait_directory(option: str) -> tuple[str, Path]:
    trait, _separator, directory = option.partition("=")
    if not directory:
        raise BioguiError(
            _("--trait takes TRAIT=DIRECTORY, such as face=photos, not {option!r}.").format(option=option)
        )
    return trait.strip().lower(), Path(directory).expanduser()


@contextmanager
def show_stages() -> Iterator[ProgressCallback]:
    """Yield a callback that shows one progress bar per stage."""
    with ExitStack() as stack:
        bars: dict[str, Any] = {}

        def update_progress(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                stack.close()
                bars[stage] = stack.enter_context(show_progress(stage))
            bars[stage](done, total)

        yield update_progress


def _print_metrics(evaluation: Evaluation) -> None:
    from biogui.evaluation import summary
    from biogui.evaluation.results import SystemResult

    print_message(f"{summary.describe_size(evaluation)}. {_(summary.INTERVAL_DESCRIPTION)}")
    for table in summary.build_tables(evaluation, summary.Layout.NARROW):
        print_line(f"{table.title}. {table.description}".strip(), "bold")
        rows = ([c.name if isinstance(c, SystemResult) else summary.format_cell(c) for c in row] for row in table.rows)
        print_table(table.headings, rows)
        print_line("")
