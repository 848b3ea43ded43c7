"""Workstation startup. Heavy modules are imported only after the first window is displayed."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from biogui import paths
from biogui.addresses import GalleryAddress, parse_address
from biogui.paths import is_absent
from biogui.ui import app
from biogui.ui.preferences import Preferences, get_preferences_path
from biogui.ui.splash import show_splash
from biogui.ui.workstation.unlock import UnlockDialog, open_engine

if TYPE_CHECKING:
    from biogui.capture import FrameSource
    from biogui.engine import Engine


def run_workstation(path: GalleryAddress | None, passphrase: str | None, sources: Mapping[str, FrameSource]) -> None:
    """Open the gallery at `path`; if None, the one last opened in the window, or else the default gallery."""
    preferences = Preferences(get_preferences_path())
    app.create_application(preferences.theme, preferences.language)
    if path is None:
        last_path = parse_address(preferences.get_text("gallery"))
        path = (
            last_path
            if passphrase is None and last_path.name and not (isinstance(last_path, Path) and is_absent(last_path))
            else paths.get_default_gallery_path()
        )
    if passphrase is not None:
        show_splash()
    if (
        engine := _prompt_for_gallery(path, preferences)
        if passphrase is None
        else open_engine(path, passphrase, create=True)
    ):
        from biogui.ui.station import StationPreferences
        from biogui.ui.workstation.lifecycle import run_galleries

        run_galleries(engine, StationPreferences.load_for_user(sources))


def start_demo() -> None:
    app.create_application(language=Preferences(get_preferences_path()).language)
    show_splash()
    from biogui.ui.workstation.lifecycle import run_demo

    run_demo()


def _prompt_for_gallery(path: GalleryAddress, preferences: Preferences) -> Engine | None:
    dialog = UnlockDialog(path)
    dialog.show()
    app.run_event_loop()
    dialog.release_resources()
    if dialog.engine and dialog.address != path:
        preferences.set_value("gallery", str(dialog.address))
    return dialog.engine
