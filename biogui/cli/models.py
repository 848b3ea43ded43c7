"""`biogui models`, and the preparation of matchers for the other commands."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biogui import models as weights
from biogui.cli.options import JsonOption
from biogui.cli.output import print_json_line, print_message, print_table, show_progress
from biogui.messages import _

if TYPE_CHECKING:
    from biogui.engine import Engine


def list_models(
    fetch: Annotated[bool, typer.Option("--fetch", help=_("Download those that are missing."))] = False,
    to: Annotated[
        Path | None,
        typer.Option(metavar="DIRECTORY", help=_("Fetch, and copy into a directory for an offline computer.")),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the optional pretrained models, or download them.

    Example: biogui models --to /media/stick/models
    """
    from biogui.engine.profiles import DEFAULT_PROFILE
    from biogui.traits import TRAITS

    failed = _fetch_models(weights.MODELS) if fetch or to else False
    model_paths = {model: weights.find_model(model) for model in weights.MODELS}
    if to:
        for model in filter(model_paths.get, model_paths):
            weights.copy_model(to, model)
        print_message(_("On the other computer, set BIOGUI_MODELS to its copy of {to}.").format(to=to))
    if as_json:
        for model, path in model_paths.items():
            print_json_line({**vars(model), "path": path and str(path)})
    else:
        rows = ((model.name, model.purpose, model.licence, path or _("missing")) for model, path in model_paths.items())
        print_table((_("Model"), _("Use"), _("Licence"), _("File")), rows)
    _print_matchers(DEFAULT_PROFILE.list_matchers(trait)[0].name for trait in TRAITS)
    raise typer.Exit(1 if failed else 0)


def prepare_matchers(engine: Engine, profile: str) -> None:
    """Download the models that are due, and build the missing templates of `profile`."""
    if profile != "paper":
        _fetch_models(weights.list_due_models(), weights.QUICK_TIMEOUT_SECONDS)
    with show_progress(_("Building templates")) as report_progress:
        engine.prepare(profile, report_progress)
    _print_matchers(engine.matchers(profile).values())


def _fetch_models(requested_models: Iterable[weights.Model], timeout: float = weights.DEFAULT_TIMEOUT_SECONDS) -> bool:
    """Download `requested_models`, and return whether any download failed."""
    with show_progress(_("Downloading models")) as report_progress:
        failures = weights.fetch(requested_models, lambda _model, done, total: report_progress(done, total), timeout)
    for model, cause in failures.items():
        print_message(
            _("{name} was not downloaded: {cause}. To try again: biogui models --fetch").format(
                name=model.name, cause=cause
            ),
            "yellow",
        )
    return bool(failures)


def _print_matchers(names: Iterable[str]) -> None:
    for model in weights.MODELS:
        for path in weights.find_damaged_copies(model):
            print_message(
                _("Ignoring {path}: its SHA-256 is not that of {name}.").format(path=path, name=model.name), "yellow"
            )
    print_message(_("Matchers: {names}").format(names=", ".join(names)), "dim")
