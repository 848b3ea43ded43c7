"""`biogui gui` and `biogui demo`."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biogui.addresses import parse_address
from biogui.cli.identify import print_identification, serialize_identification
from biogui.cli.options import GalleryOption
from biogui.cli.output import print_message, show_progress
from biogui.errors import BioguiError
from biogui.messages import _
from biogui.ui import desktop

if TYPE_CHECKING:
    from biogui.capture import FrameSource

SourceOption = Annotated[
    list[str] | None,
    typer.Option(
        "--source", metavar="TRAIT=SOURCE", help=_("A camera, video file or directory for a trait, for this run.")
    ),
]


def open_workstation(gallery: GalleryOption = None, source: SourceOption = None) -> None:
    """Open the operator's workstation. This is what `biogui` alone does.

    Example: biogui gui --gallery staff.db --source face=0 --source ear=0
    """
    desktop.install_signal_handlers()
    sources = parse_sources(source or [])
    desktop.require_display()
    from biogui.ui.workstation.startup import run_workstation

    address = None if gallery is None else parse_address(gallery)
    run_workstation(address, os.environ.get("BIOGUI_PASSPHRASE"), sources)


def open_demo(
    screenshot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help=_("Identify one visitor, save the window and exit."))
    ] = None,
) -> None:
    """Try the workstation on made-up people. Nothing is kept.

    Example: biogui demo --screenshot demo.png
    """
    if screenshot is None and desktop.has_display():
        desktop.install_signal_handlers()
        desktop.require_display()
        from biogui.ui.workstation.startup import start_demo

        start_demo()
        return
    if screenshot is None:
        print_message(_("There is no display, so the demo identifies one visitor and saves its window as a picture."))
    elif screenshot.suffix.lower() != ".png" or not screenshot.parent.is_dir():
        raise BioguiError(
            _("Cannot write {screenshot}: give a name that ends in .png, in a directory that exists.").format(
                screenshot=screenshot
            )
        )
    desktop.use_offscreen_platform()
    from biogui.ui.workstation.lifecycle import save_demo_screenshot

    path = screenshot or Path(tempfile.mkdtemp(prefix="biogui-")) / "demo.png"
    with show_progress(_("Drawing and enrolling made-up people")) as report_progress:
        identification, names = save_demo_screenshot(path, report_progress)
    print_identification({"attempt": _("Made-up visitor"), **serialize_identification(identification, names.get)})
    print_message(_("The window is saved as {path}").format(path=path))


def parse_sources(source_options: list[str]) -> dict[str, FrameSource]:
    if not source_options:
        return {}
    from biogui.capture import parse_source
    from biogui.traits import TRAITS

    sources = {}
    for text in source_options:
        name, equals, source = text.partition("=")
        if not equals or (trait := name.strip().casefold()) not in TRAITS:
            raise BioguiError(
                _("--source takes TRAIT=SOURCE, where a trait is {traits}; not “{text}”.").format(
                    traits=", ".join(TRAITS), text=text
                )
            )
        if trait in sources:
            raise BioguiError(_("--source is given twice for the {trait}. A trait has one source.").format(trait=trait))
        sources[trait] = parse_source(source)
    return sources
