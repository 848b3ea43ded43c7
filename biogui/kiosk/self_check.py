"""Diagnostics for the owner's panel."""

from collections.abc import Iterator, Mapping

from biogui import models
from biogui.capture import Feed
from biogui.demo.scenarios import DEMO_TRAITS, Scenario
from biogui.findings import Finding
from biogui.kiosk.cameras import KioskCameras
from biogui.kiosk.distractors import DISTRACTORS, SIMULATED_VISITORS
from biogui.kiosk.visitor_service import VisitorService
from biogui.messages import _


def check_cameras(cameras: KioskCameras) -> Iterator[Finding]:
    if cameras.is_simulated:
        yield Finding("problem", _("There is no camera, so made-up visitors stand in. Plug one in."))
        return
    if "face" not in cameras.feeds:
        yield Finding(
            "problem", _("No camera serves the face, so there is no head turn, and a photograph is accepted.")
        )
    feeds: Mapping[str, Feed] = cameras.feeds
    for trait, source in cameras.sources.items():
        if trait not in feeds:
            yield Finding(
                "note", _("The {trait} is taken from new images in {label}.").format(trait=_(trait), label=source.label)
            )
        elif (status := feeds[trait].status).state == "live":
            yield Finding("ok", _("{label} gives pictures for the {trait}.").format(label=source.label, trait=_(trait)))
        else:
            yield Finding("problem" if status.faulty else "note", f"{_(trait).capitalize()}: {status.message}")


def check_engine(service: VisitorService) -> Iterator[Finding]:
    """Yield findings on the models, the matchers and the gallery. Slow: it identifies two synthetic subjects."""
    matchers = ", ".join(name for trait, name in service.engine.matchers().items() if trait in DEMO_TRAITS)
    if missing := [model.name for model in models.MODELS if not models.find_model(model)]:
        yield Finding(
            "note",
            _("Using {matchers}. For {missing}, run: biogui models --fetch").format(
                matchers=matchers, missing=", ".join(missing)
            ),
        )
    else:
        yield Finding("ok", _("Every model is here. Using {matchers}.").format(matchers=matchers))

    engine = service.distractors.engine
    if engine.count_people() < len(DISTRACTORS):
        yield Finding("note", _("The made-up people are still being drawn. Check again in a moment."))
    else:
        mated, non_mated = (
            engine.identify(Scenario("", "", "", person).build_attempt(), record=False).verdict.person
            for person in (DISTRACTORS[0], SIMULATED_VISITORS[0])
        )
        if mated and engine.name(mated) == DISTRACTORS[0].name:
            yield Finding("ok", _("A made-up person is recognised."))
        else:
            yield Finding("problem", _("A made-up person is not recognised."))
        if non_mated:
            yield Finding("problem", _("A made-up stranger is not turned away."))
        else:
            yield Finding("ok", _("A made-up stranger is turned away."))

    if (path := service.engine.path) is None:
        yield Finding("ok", _("Visitors are kept in memory only."))
    elif problems := service.engine.find_problems():
        yield Finding("problem", _("{path}: {problems}.").format(path=path, problems="; ".join(problems)))
    else:
        yield Finding("ok", _("{path} is sound.").format(path=path))
