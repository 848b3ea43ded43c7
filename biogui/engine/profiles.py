"""Profiles select one matcher for each trait. A trait has one vote, since matchers on one image are correlated."""

from dataclasses import dataclass, replace

from biogui.errors import BioguiError
from biogui.matchers import MATCHERS, MatcherSpec
from biogui.matchers.external import ALL_MATCHERS
from biogui.messages import _


@dataclass(frozen=True)
class Profile:
    name: str
    required_matchers: tuple[str, ...] = ()
    """Matcher names that replace the default selection for their traits."""
    depth: int = 5
    method: str = "markov-calibrated"

    def list_matchers(self, trait: str) -> list[MatcherSpec]:
        """Return the available matchers for `trait`, most accurate first. The last one needs no download."""
        required_specs = [ALL_MATCHERS[name] for name in self.required_matchers if ALL_MATCHERS[name].trait == trait]
        built_in_specs = (spec for spec in MATCHERS.values() if spec.trait == trait)
        return required_specs or [spec for spec in built_in_specs if spec.is_available and not spec.evidence_from]


PROFILES = {
    profile.name: profile
    for profile in (Profile("default"), Profile("paper", ("face.fisher", "ear.fisher", "iris.gabor"), method="markov"))
}
DEFAULT_PROFILE = PROFILES["default"]


def list_profile_names() -> list[str]:
    """Return the built-in profiles, and one for each matcher plugin."""
    return [*PROFILES, *ALL_MATCHERS.origins]


def get_profile(name: str) -> Profile:
    """Parse `name`: a built-in profile, matchers that replace its own, or both, as in "paper,face.lbp"."""
    first, *others = parts = name.split(",")
    base, matchers = (PROFILES[first], others) if first in PROFILES else (DEFAULT_PROFILE, parts)
    specs: dict[str, MatcherSpec] = {}
    for matcher in matchers:
        if (spec := ALL_MATCHERS.get(matcher)) is None:
            message = _("There is no profile named “{name}”. Choose from: {names}, or name a matcher: {matchers}.")
            raise BioguiError(message.format(name=matcher, names=", ".join(PROFILES), matchers=", ".join(ALL_MATCHERS)))
        if specs.setdefault(spec.trait, spec) is not spec:
            raise BioguiError(
                _("The profile {name} has two matchers for the {trait}.").format(name=name, trait=spec.trait)
            )
    if not specs:
        return base
    kept = (matcher for matcher in base.required_matchers if MATCHERS[matcher].trait not in specs)
    return replace(base, name=name, required_matchers=(*kept, *matchers))
