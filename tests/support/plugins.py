import importlib
import sys
import zipfile
from contextlib import chdir
from pathlib import Path

from hatchling.build import build_wheel

from biogui.fusion.methods import METHODS
from biogui.matchers.external import ALL_MATCHERS

EXAMPLE_DIRECTORY = Path(__file__).parents[2] / "examples" / "plugin"


class SiteDirectory:
    """A directory on `sys.path` into which distributions are installed."""

    def __init__(self, directory):
        self.directory = directory

    def install_example(self):
        with chdir(EXAMPLE_DIRECTORY):
            name = build_wheel(str(self.directory.parent))
        with zipfile.ZipFile(self.directory.parent / name) as wheel:
            wheel.extractall(self.directory)
        self.reset_plugins()

    def install_module(self, name, group, source):
        """Install `source` as a module whose attribute `plugin` is an entry point in `group`."""
        (self.directory / f"{name}.py").write_text(source)
        (metadata := self.directory / f"{name}-1.dist-info").mkdir()
        (metadata / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[{group}]\n{name} = {name}:plugin\n")
        self.reset_plugins()

    def reset_plugins(self):
        """Discard the plugins, as a new process would."""
        importlib.invalidate_caches()
        METHODS.reset_plugins()
        ALL_MATCHERS.reset_plugins()


def create_site(tmp_path, monkeypatch):
    """The body of a fixture: yield an empty `SiteDirectory`, and unload its plugins afterwards."""
    site = SiteDirectory(tmp_path / "site")
    site.directory.mkdir()
    monkeypatch.syspath_prepend(site.directory)
    for module in ("external", "user_calibration"):
        monkeypatch.setattr(f"biogui.matchers.{module}.get_config_directory", lambda: tmp_path / "config")
    yield site
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(site.directory)):
            del sys.modules[name]
    site.reset_plugins()
