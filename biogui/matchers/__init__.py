"""The built-in matchers. `external.ALL_MATCHERS` adds the plugins."""

import pkgutil
import threading
from dataclasses import dataclass

from biogui import models
from biogui.fusion.evidence import Calibration, load_calibration
from biogui.matchers.base import Matcher, ReferenceSet, ShortlistingMatcher, Template

__all__ = ["MATCHERS", "Matcher", "MatcherSpec", "ReferenceSet", "ShortlistingMatcher", "Template"]

_instances: dict[str, Matcher] = {}
_load_lock = threading.Lock()


@dataclass(frozen=True)
class MatcherSpec:
    """A matcher's metadata, available without loading its code or weights."""

    name: str
    """`<trait>.<method>`."""
    factory: str
    """`module:class` within this package."""
    arguments: tuple[str, ...] = ()
    required_models: tuple[models.Model, ...] = ()
    evidence_from: str | None = None
    """The matcher that supplies the evidence if this one is fitted on the gallery and so cannot be calibrated."""

    @property
    def trait(self) -> str:
        return self.name.partition(".")[0]

    @property
    def is_available(self) -> bool:
        return all(models.find_model(model) for model in self.required_models)

    def load_matcher(self) -> Matcher:
        """Return the process-wide instance, creating it on first use. Thread-safe."""
        if self.name not in _instances:
            with _load_lock:
                if self.name not in _instances:
                    _instances[self.name] = pkgutil.resolve_name(f"{__name__}.{self.factory}")(*self.arguments)
        return _instances[self.name]

    def load_calibration(self) -> Calibration | None:
        """Return None if the matcher's own scores give no evidence."""
        return None if self.evidence_from else load_calibration(self.name)


MATCHERS = {
    spec.name: spec
    for spec in (  # Each trait's matchers, in descending order of accuracy.
        MatcherSpec("face.sface", "sface:SFaceMatcher", required_models=(models.YUNET, models.SFACE)),
        MatcherSpec("face.deep", "deep:DeepMatcher", ("face",), required_models=(models.RESNET,)),
        MatcherSpec("face.gradient", "gradient:GradientMatcher", ("face",)),
        MatcherSpec("face.fisher", "fisher:FisherMatcher", ("face",), evidence_from="face.gradient"),
        MatcherSpec("ear.deep", "deep:DeepMatcher", ("ear",), required_models=(models.RESNET,)),
        MatcherSpec("ear.gradient", "gradient:GradientMatcher", ("ear",)),
        MatcherSpec("ear.fisher", "fisher:FisherMatcher", ("ear",), evidence_from="ear.gradient"),
        MatcherSpec("iris.gabor", "gabor:GaborMatcher"),
        MatcherSpec("finger.minutiae", "minutiae:MinutiaeMatcher"),
    )
}
