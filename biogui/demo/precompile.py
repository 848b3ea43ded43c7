"""Compiles and caches the numba kernels, so that the first real search does not: python -m biogui.demo.precompile"""

from biogui.demo.people import make_people
from biogui.engine import Attempt, Consent, Engine
from biogui.traits import TRAITS


def compile_kernels() -> None:
    """Enroll and identify one synthetic subject by every trait, in memory."""
    (subject,) = make_people(1)
    enrollment, attempt = (
        Attempt.from_images({trait: subject.photograph(trait, shot) for trait in TRAITS}) for shot in (0, 1)
    )
    with Engine.in_memory() as engine:
        engine.enroll(subject.name, enrollment.samples, Consent.on_file(TRAITS))
        engine.identify(attempt)


if __name__ == "__main__":
    compile_kernels()
