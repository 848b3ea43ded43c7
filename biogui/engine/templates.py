"""Creation of the templates and codes that the gallery caches, for new and for stored samples."""

from collections.abc import Iterable, Mapping

import numpy as np

from biogui.engine.profiles import DEFAULT_PROFILE
from biogui.gallery import Gallery
from biogui.gallery.samples import MatcherVersion
from biogui.matchers import MATCHERS, MatcherSpec, ShortlistingMatcher
from biogui.traits import Sample


def get_matcher_version(spec: MatcherSpec) -> MatcherVersion:
    return spec.name, spec.load_matcher().version


def get_code_version(spec: MatcherSpec) -> MatcherVersion:
    """Return the key under which the codes of `spec` are stored, as if they were another matcher's templates."""
    matcher = load_shortlisting_matcher(spec)
    return f"{spec.name}/code", f"{matcher.version}/{matcher.code_version}"


def load_shortlisting_matcher(spec: MatcherSpec) -> ShortlistingMatcher:
    if not isinstance(matcher := spec.load_matcher(), ShortlistingMatcher):
        raise TypeError(f"{spec.name} has no codes")
    return matcher


def create_templates(sample: Sample) -> dict[MatcherVersion, bytes]:
    """Return the templates and codes of the best matcher, and of those that need no model, in case it is removed."""
    best_spec = DEFAULT_PROFILE.list_matchers(sample.trait)[0]
    return attach_codes(
        {
            spec: spec.load_matcher().create_template(sample).tobytes()
            for spec in MATCHERS.values()
            if spec.trait == sample.trait and (spec is best_spec or not spec.required_models)
        }
    )


def attach_codes(templates: Mapping[MatcherSpec, bytes]) -> dict[MatcherVersion, bytes]:
    """Return one sample's `templates`, and the codes of those that have one, by their storage keys."""
    return {get_matcher_version(spec): template for spec, template in templates.items()} | {
        get_code_version(spec): create_code(spec, template)
        for spec, template in templates.items()
        if isinstance(spec.load_matcher(), ShortlistingMatcher)
    }


def create_code(spec: MatcherSpec, template: bytes) -> bytes:
    return load_shortlisting_matcher(spec).create_code(np.frombuffer(template, np.uint8)).tobytes()


def build_templates(gallery: Gallery, spec: MatcherSpec, sample_ids: Iterable[int]) -> dict[int, bytes]:
    """Create the templates of the stored samples `sample_ids`, and save them if `gallery` is writable."""
    matcher = spec.load_matcher()
    templates = {
        sample_id: matcher.create_template(sample).tobytes()
        for sample_id in sample_ids
        if (sample := gallery.samples.get_sample(sample_id))
    }
    if templates and not gallery.read_only:
        gallery.samples.save_templates(get_matcher_version(spec), templates)
    return templates
