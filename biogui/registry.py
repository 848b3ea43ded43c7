"""A table of built-in entries that other packages extend through entry points."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from biogui.messages import _

_logger = logging.getLogger(__name__)


class Named(Protocol):
    @property
    def name(self) -> str: ...


class PluginSource(NamedTuple):
    origin: str
    """The entry point and its package, or a file, as shown to the user."""
    load: Callable[[], object]


class PluginFailure(NamedTuple):
    origin: str
    cause: str

    def __str__(self) -> str:
        return _("The plugin {origin} was skipped: {cause}").format(origin=self.origin, cause=self.cause)


def find_entry_points(group: str) -> list[PluginSource]:
    from importlib.metadata import entry_points

    points = sorted(entry_points(group=group), key=lambda point: (point.name, point.value))
    return [PluginSource(f"{point.name} ({point.value})", point.load) for point in points]


def describe_exception(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")


class Registry[Entry: Named](Mapping[str, Entry]):
    """Entries by name, the built-in ones first.

    Plugins are loaded on the first access that needs them, because they import the module that defines the registry.
    A plugin that raises, or whose name is taken, is logged, listed in `failures` and skipped.
    """

    def __init__(
        self,
        built_ins: Iterable[Entry],
        find_plugins: Callable[[], Iterable[PluginSource]],
        convert_plugin: Callable[[object], Entry],
    ) -> None:
        self.built_ins = {entry.name: entry for entry in built_ins}
        self._find_plugins, self._convert_plugin = find_plugins, convert_plugin
        self._lock = threading.RLock()
        self.reset_plugins()

    def reset_plugins(self) -> None:
        """Discard the loaded plugins, so that the next access discovers them again."""
        self._entries: dict[str, Entry] | None = None
        self._origins: dict[str, str] = {}
        self._failures: list[PluginFailure] = []

    @property
    def origins(self) -> Mapping[str, str]:
        """The origin of each loaded plugin, by entry name."""
        self.load_plugins()
        return self._origins

    @property
    def failures(self) -> list[PluginFailure]:
        self.load_plugins()
        return self._failures

    def __getitem__(self, name: str) -> Entry:
        return self.built_ins[name] if name in self.built_ins else self.load_plugins()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.load_plugins())

    def __len__(self) -> int:
        return len(self.load_plugins())

    def load_plugins(self) -> Mapping[str, Entry]:
        """Load the plugins unless they are loaded, and return all entries."""
        with self._lock:
            if self._entries is None:
                self._entries = dict(self.built_ins)  # Set first: a plugin may read the registry while it is imported.
                for source in self._find_plugins():
                    self._add_plugin(source, self._entries)
            return self._entries

    def _add_plugin(self, source: PluginSource, entries: dict[str, Entry]) -> None:
        try:
            entry = self._convert_plugin(source.load())
            if entry.name in entries:
                raise ValueError(_("the name {name!r} is already in use").format(name=entry.name))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - Third-party code may raise anything.
            self._failures.append(PluginFailure(source.origin, describe_exception(error)))
            _logger.warning("%s", self._failures[-1])
        else:
            entries[entry.name], self._origins[entry.name] = entry, source.origin
