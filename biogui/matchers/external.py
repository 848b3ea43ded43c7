"""Matchers that are defined outside biogui: their registry, the validation of their output, and their calibration."""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.formats.images import Image
from biogui.fusion.evidence import Calibration
from biogui.matchers import MATCHERS, Matcher, MatcherSpec, ReferenceSet, Template
from biogui.messages import _
from biogui.paths import get_config_directory
from biogui.registry import PluginSource, Registry, describe_exception, find_entry_points
from biogui.traits import TRAITS, Sample

MAX_TEMPLATE_BYTES = 8192

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class MatcherPlugin:
    """The object to which an entry point in `biogui.matchers` refers."""

    name: str
    """`<trait>.<method>`, such as "face.lbp"."""
    create_matcher: Callable[[], Matcher]
    """Called once, when the matcher is first used."""


@dataclass(frozen=True, eq=False)
class PluginSpec(MatcherSpec):
    plugin: MatcherPlugin = field(kw_only=True)
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False)

    def load_matcher(self) -> Matcher:
        with self._lock:
            return self._matcher

    def load_calibration(self) -> Calibration | None:
        """Return the user's calibration of this version of the matcher, or None if there is none."""
        with self._lock:
            return self._calibration

    def set_calibration(self, calibration: Calibration | None) -> None:
        """Use `calibration` in this process, in place of the saved one."""
        vars(self)["_calibration"] = calibration

    @cached_property
    def _matcher(self) -> Matcher:
        return _ValidatedMatcher(self.plugin)

    @cached_property
    def _calibration(self) -> Calibration | None:
        from biogui.matchers.user_calibration import read_calibration

        calibration = read_calibration(self.name, self.load_matcher().version)
        if calibration is None:
            message = _("{name} ranks people but gives no evidence until you run: biogui calibrate {name} PEOPLE")
            _logger.warning("%s", message.format(name=self.name))
        return calibration


class _ValidatedMatcher(Matcher):
    """Converts a plugin's exceptions and invalid output to a `BioguiError` that names the plugin."""

    def __init__(self, plugin: MatcherPlugin) -> None:
        self._name, self._template_length = plugin.name, 0
        with self._report_errors():
            self._matcher = plugin.create_matcher()
            self.version = self._matcher.version
            if not isinstance(self._matcher, Matcher) or not isinstance(self.version, str) or not self.version:
                raise TypeError(_("expected a biogui.plugins.Matcher whose version is a non-empty string"))

    def create_template(self, sample: Sample) -> Template:
        with self._report_errors():
            template = self._matcher.create_template(sample)
            if template.dtype != np.uint8 or template.ndim != 1 or not 0 < len(template) <= MAX_TEMPLATE_BYTES:
                raise ValueError(
                    _("a template must be a flat uint8 array of 1 to {count} bytes").format(count=MAX_TEMPLATE_BYTES)
                )
            self._template_length = self._template_length or len(template)
            if len(template) != self._template_length:
                raise ValueError(_("all templates of one version must have the same length"))
            return template

    def prepare_probe(self, probe: Sample) -> None:
        with self._report_errors():
            self._matcher.prepare_probe(probe)

    def compare_probe(self, probe: Sample, references: ReferenceSet) -> NDArray[np.floating[Any]]:
        with self._report_errors():
            scores = np.asarray(self._matcher.compare_probe(probe, references), np.float64)
            if scores.shape != (len(references.templates),) or not np.isfinite(scores).all():
                raise ValueError(_("compare_probe must return one finite score for each reference"))
            return scores

    def explain_comparison(self, probe: Sample, reference: Sample, references: ReferenceSet) -> dict[str, Image]:
        with self._report_errors():
            return self._matcher.explain_comparison(probe, reference, references)

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            message = _("The matcher plugin {name} failed. {cause}")
            raise BioguiError(message.format(name=self._name, cause=describe_exception(error))) from error


def get_description_directory() -> Path:
    """Return the directory whose .toml files describe ONNX matchers."""
    return get_config_directory() / "matchers"


def _find_plugins() -> list[PluginSource]:
    paths = sorted(get_description_directory().glob("*.toml"))
    return find_entry_points("biogui.matchers") + [
        PluginSource(str(path), partial(_read_description, path)) for path in paths
    ]


def _read_description(path: Path) -> MatcherPlugin:
    from biogui.matchers.onnx_embedding import read_onnx_matcher

    return read_onnx_matcher(path)


def _convert_plugin(plugin: object) -> MatcherSpec:
    if not isinstance(plugin, MatcherPlugin) or not callable(plugin.create_matcher):
        raise TypeError(_("expected a biogui.plugins.MatcherPlugin with a callable create_matcher"))
    if not re.fullmatch(rf"({'|'.join(TRAITS)})\.[a-z0-9][a-z0-9_-]*", plugin.name):
        message = _("the name {name!r} is not one of {traits}, a dot, and then a-z, 0-9, _ or -")
        raise ValueError(message.format(name=plugin.name, traits=", ".join(TRAITS)))
    return PluginSpec(plugin.name, "", plugin=plugin)


ALL_MATCHERS = Registry(MATCHERS.values(), _find_plugins, _convert_plugin)
"""The built-in matchers and the plugins. A plugin votes only in a profile that names it."""
