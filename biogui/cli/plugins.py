"""`biogui plugins` and `biogui calibrate`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biogui.cli.evaluate import show_stages
from biogui.cli.options import JsonOption
from biogui.cli.output import print_json_line, print_line, print_message, print_table
from biogui.errors import BioguiError
from biogui.messages import _

if TYPE_CHECKING:
    from biogui.matchers import MatcherSpec


def list_plugins(as_json: JsonOption = False) -> None:
    """List the fusion methods and matchers, with where each comes from. Exits with 1 if a plugin is broken.

    Example: biogui plugins
    """
    from biogui.fusion.methods import METHODS
    from biogui.matchers.external import ALL_MATCHERS, get_description_directory

    rows = [("method", name, METHODS.origins.get(name, "biogui"), "ready", "") for name in METHODS]
    rows += [
        ("matcher", name, ALL_MATCHERS.origins.get(name, "biogui"), *_get_status(spec))
        for name, spec in ALL_MATCHERS.items()
    ]
    for kind, failures in (("method", METHODS.failures), ("matcher", ALL_MATCHERS.failures)):
        rows += [(kind, "", origin, "broken", cause) for origin, cause in failures]
    if as_json:
        for row in rows:
            print_json_line(dict(zip(("kind", "name", "origin", "status", "cause"), row, strict=True)))
    else:
        print_table((_("Kind"), _("Name"), _("From"), _("Status"), ""), rows)
        print_message(_("ONNX matchers are described in {directory}.").format(directory=get_description_directory()))
    raise typer.Exit(int(any(row[3] == "broken" for row in rows)))


def calibrate_matcher(
    matcher: Annotated[str, typer.Argument(help=_("A matcher plugin, as `biogui plugins` lists it."))],
    people: Annotated[Path, typer.Argument(help=_("A folder of <name>/<trait>/<images>, or of <name>/<images>."))],
    as_json: JsonOption = False,
) -> None:
    """Fit a matcher plugin's calibration on your own labelled images, so that its scores count as evidence.

    Example: biogui calibrate face.lbp people/
    """
    from biogui.engine.workers import use_one_thread_a_job
    from biogui.evaluation.calibration import fit_user_calibration
    from biogui.evaluation.image_sets import read_single_trait
    from biogui.evaluation.matching import ImageEvaluation
    from biogui.matchers.external import ALL_MATCHERS, PluginSpec
    from biogui.matchers.user_calibration import read_calibration, write_calibration

    if not isinstance(spec := ALL_MATCHERS.get(matcher), PluginSpec):
        message = _("{name} is no matcher plugin; built-in matchers come calibrated. The plugins are: {names}.")
        raise BioguiError(message.format(name=matcher, names=", ".join(ALL_MATCHERS.origins) or _("none")))
    use_one_thread_a_job()
    spec.set_calibration(None)  # The scores must not depend on reading an earlier file, which may be damaged.
    with (
        show_stages() as report_progress,
        closing(ImageEvaluation(read_single_trait(people, spec.trait), matcher)) as run,
    ):
        comparisons = run.compute_comparisons(report_progress)
    for file, reason in comparisons.refused:
        print_message(_("Refused {file}: {reason}.").format(file=file, reason=reason), "yellow")
    calibration = fit_user_calibration(comparisons)
    version = spec.load_matcher().version
    path = write_calibration(matcher, version, calibration)
    spec.set_calibration(read_calibration(matcher, version))
    counts = {key: calibration[key] for key in ("genuine_pairs", "impostor_pairs")}
    result = {
        "matcher": matcher,
        "version": version,
        **counts,
        "max_evidence": max(calibration["table"][-1]),
        "file": str(path),
    }
    if as_json:
        print_json_line(result)
    else:
        template = _(
            "Calibrated {matcher}, version {version}, on {genuine_pairs:,} mated and {impostor_pairs:,} non-mated "
            "pairs. Its evidence is at most {max_evidence:.1f}. Saved {file}."
        )
        print_line(template.format_map(result))
    raise typer.Exit(1 if comparisons.refused else 0)


def _get_status(spec: MatcherSpec) -> tuple[str, str]:
    """Return a status code and, for "broken", the cause."""
    from biogui.matchers.external import PluginSpec

    if not isinstance(spec, PluginSpec):
        return "ready" if spec.is_available else "model_missing", ""
    try:
        return "ready" if spec.load_calibration() else "uncalibrated", ""
    except BioguiError as error:
        return "broken", str(error)
