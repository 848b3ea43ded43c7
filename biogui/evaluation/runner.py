"""Measurement of each matcher and fusion method under a protocol."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from biogui.errors import BioguiError
from biogui.evaluation import folds as splitting
from biogui.evaluation.accumulator import MeasurementContext, MetricAccumulator
from biogui.evaluation.folds import EMPTY_FIT, FitFunction, Fold, ScoreFuser, is_score_method
from biogui.evaluation.metrics import TieRule
from biogui.evaluation.protocol import ALL_SYSTEMS, EvaluationProtocol
from biogui.evaluation.results import Evaluation, Metric, MetricKind, SweepResult, SystemResult
from biogui.evaluation.significance import run_paired_tests
from biogui.formats.comparisons import FAILED, Comparisons, Note, ProgressCallback, ignore_progress
from biogui.fusion.inspection import join_words
from biogui.fusion.lists import Consensus
from biogui.fusion.methods import METHODS, fuse
from biogui.fusion.requirements import MethodUnavailableError, Requirement
from biogui.messages import N_, _, ngettext

MAX_SWEEP_MATCHERS = 6
"""Six matchers have 57 subsets of two or more, each of which is fitted again."""

_CALIBRATED_METHOD = METHODS["markov-calibrated"]
_TIE_DESCRIPTIONS = {
    TieRule.SHARE: N_("people who are tied share the credit for their places"),
    TieRule.WORST: N_("the right person comes last among those tied"),
    TieRule.BEST: N_("the right person comes first among those tied"),
}


def run_evaluation(
    comparisons: Comparisons,
    protocol: EvaluationProtocol | None = None,
    report_progress: ProgressCallback = ignore_progress,
    fit_function: FitFunction = splitting.fit_in_process,
) -> Evaluation:
    protocol = protocol or EvaluationProtocol()
    _validate_inputs(comparisons, protocol)
    evaluation = Evaluation(comparisons, protocol, notes=list(comparisons.notes))
    context = MeasurementContext.from_protocol(comparisons, protocol)
    names, can_fuse = [*comparisons.matchers, *comparisons.pooled], len(comparisons.matchers) > 1
    if can_fuse or protocol.development:
        _create_folds(evaluation, report_progress, fit_function)
    for done, name in enumerate(names):
        report_progress(_("Measuring the matchers"), done, len(names))
        evaluation.results[name] = _measure_matcher(context, name, evaluation.folds)
    if can_fuse:
        _measure_methods(evaluation, context, report_progress)
        evaluation.notes.append(
            Note(_("Lists"), _("rank methods fuse each matcher's top {depth}").format(depth=protocol.depth))
        )
    elif len(names) > 1:
        evaluation.notes.append(Note(_("Fusion"), _("none, since it takes two matchers whose scores have ids")))
    if comparisons.matchers:
        evaluation.notes.append(Note(_("Ties"), _(_TIE_DESCRIPTIONS[TieRule(protocol.ties)])))
    evaluation.notes += _describe_subject_lists(comparisons, protocol)
    evaluation.notes += _describe_unused_thresholds(evaluation)
    evaluation.paired_tests = run_paired_tests(evaluation, context.attempt_subjects)
    if protocol.sweep_matchers or protocol.sweep_depths:
        evaluation.sweep = list(_run_sweep(context, report_progress, fit_function))
    return evaluation


def validate_system_names(comparisons: Comparisons, protocol: EvaluationProtocol, requested: Iterable[str]) -> None:
    """Raise `BioguiError` unless each of `requested` is a matcher or a method that will be evaluated."""
    names = [*comparisons.matchers, *comparisons.pooled, *(protocol.methods if len(comparisons.matchers) > 1 else ())]
    for name in sorted(set(requested).difference(names)):
        message = _("No matcher or method named {name!r} is evaluated. Choose from {names}.")
        raise BioguiError(message.format(name=name, names=", ".join(names)))


def _validate_inputs(comparisons: Comparisons, protocol: EvaluationProtocol) -> None:
    names, count = [*comparisons.matchers, *comparisons.pooled], len(comparisons.matchers)
    for name in filter(METHODS.__contains__, names):
        raise BioguiError(
            _("{name} is the name of a fusion method. Give the matcher's file another name.").format(name=name)
        )
    compared = (name for pair in protocol.compared_pairs for name in pair)
    validate_system_names(comparisons, protocol, {*protocol.thresholds, *compared} - {ALL_SYSTEMS})
    if (protocol.development or protocol.groups) and comparisons.pooled:
        message = _("Groups and development subjects need scores with ids, and {names} has none.")
        raise BioguiError(message.format(names=", ".join(comparisons.pooled)))
    if protocol.groups and protocol.groups.keys().isdisjoint(comparisons.people):
        message = _("The groups name none of the subjects, whose ids look like {example!r}.")
        raise BioguiError(message.format(example=comparisons.people[0]))
    if (protocol.sweep_matchers or protocol.sweep_depths) and count < 2:
        raise BioguiError(_("A sweep needs two matchers whose scores have ids."))
    if protocol.sweep_matchers and count > MAX_SWEEP_MATCHERS:
        message = _("A sweep over subsets takes at most {maximum} matchers, not {count}.")
        raise BioguiError(message.format(maximum=MAX_SWEEP_MATCHERS, count=count))


def _describe_subject_lists(comparisons: Comparisons, protocol: EvaluationProtocol) -> Iterator[Note]:
    """Report the ids on which the input and the lists of groups or development subjects disagree."""
    development = protocol.development if isinstance(protocol.development, frozenset) else frozenset()
    for title, ids in ((_("Groups"), set(protocol.groups)), (_("Development"), set(development))):
        if unknown := sorted(ids.difference(comparisons.people)):
            yield Note(title, _("not in the gallery: {names}").format(names=join_words(unknown)))
    if protocol.groups and (ungrouped := [person for person in comparisons.people if person not in protocol.groups]):
        yield Note(_("Groups"), _("in no group: {names}").format(names=join_words(ungrouped)))


def _describe_unused_thresholds(evaluation: Evaluation) -> Iterator[Note]:
    for name in evaluation.protocol.thresholds:
        if name in evaluation.results and Metric(MetricKind.FIXED_FAR) not in evaluation.results[name].rates:
            yield Note(name, _("the threshold is not applied, since there is an order but no score"))


def _create_folds(evaluation: Evaluation, report_progress: ProgressCallback, fit_function: FitFunction) -> None:
    comparisons, protocol = evaluation.comparisons, evaluation.protocol
    needs_fit = len(comparisons.matchers) > 1 and any(METHODS[name].uses_fit for name in protocol.methods)
    all_subjects, folds = splitting.select_all_subjects(comparisons), []
    times = ngettext("once", "{count} times", protocol.splits).format(count=protocol.splits)
    if protocol.development:
        for split in range(protocol.splits):
            report_progress(_("Fitting"), split, protocol.splits)
            test, development = splitting.split_off_development(comparisons, protocol.development, protocol.seed, split)
            try:
                fit = (
                    splitting.train_fit(comparisons, development, protocol.seed, fit_function)
                    if needs_fit
                    else EMPTY_FIT
                )
            except BioguiError:
                fit = splitting.fit_without_labels(comparisons, development)
            folds.append(Fold(comparisons, *test, fit, development))
        description = _("fits and thresholds set on {development} people, and tested on the other {test}")
        description = description.format(development=len(development.people), test=len(test.people))
        if isinstance(protocol.development, float):
            description += _("; drawn at random {times} (seed {seed})").format(times=times, seed=protocol.seed)
    elif needs_fit:
        try:
            for split in range(protocol.splits):
                report_progress(_("Fitting"), split, protocol.splits)
                folds += splitting.split_into_folds(comparisons, protocol.seed, split, fit_function)
            description = _("people halved at random {times} (seed {seed}); each half is tested with the other's fit")
            description = description.format(times=times, seed=protocol.seed)
        except BioguiError as error:
            folds = [Fold(comparisons, *all_subjects, splitting.fit_without_labels(comparisons, all_subjects))]
            description = _("none, so nothing is learned and sums are scaled by all the scores. {cause}")
            description = description.format(cause=str(error).removesuffix("."))
    else:
        folds, description = [Fold(comparisons, *all_subjects, EMPTY_FIT)], _("none, since no method learns")
    evaluation.folds = folds
    evaluation.notes.append(Note(_("Split"), description))


def _measure_matcher(context: MeasurementContext, name: str, folds: Sequence[Fold]) -> SystemResult:
    """A matcher alone has no fit, so it is tested on everyone, unless some subjects are for development."""
    comparisons, resample = context.comparisons, context.bootstrap.resample_mean
    result = SystemResult(name, name, is_fusion=False)
    accumulator = MetricAccumulator(result, context)
    if name in comparisons.pooled:
        accumulator.add_pooled_scores(comparisons.pooled[name])
        is_failed = comparisons.pooled[name].genuine == FAILED
        result.rates[Metric(MetricKind.FAILED_TO_ACQUIRE)] = resample(
            is_failed, np.arange(len(is_failed))
        ).compute_rate()
        return accumulator.compute_result()
    scores = np.ascontiguousarray(comparisons.scores[..., comparisons.matchers.index(name)])
    if context.protocol.development:
        for fold in folds:
            assert fold.development
            accumulator.add_scores(fold, scores[fold.attempts], scores[fold.development.attempts])
    else:
        accumulator.add_scores(Fold(comparisons, *splitting.select_all_subjects(comparisons), EMPTY_FIT), scores)
    is_attempted, is_scored = ~np.isnan(scores), np.isfinite(scores)
    for kind, axis, subjects in (
        (MetricKind.FAILED_TO_ACQUIRE, 1, context.attempt_subjects),
        (MetricKind.FAILED_TO_ENROLL, 0, np.arange(len(comparisons.people))),
    ):
        if (rows := is_attempted.any(axis)).any():
            result.rates[Metric(kind)] = resample(~is_scored.any(axis)[rows], subjects[rows]).compute_rate()
    return accumulator.compute_result()


def _measure_methods(evaluation: Evaluation, context: MeasurementContext, report_progress: ProgressCallback) -> None:
    protocol, folds = evaluation.protocol, evaluation.folds
    accumulators = {
        name: MetricAccumulator(
            SystemResult(name, _(METHODS[name].title), True), context, max(1, len(folds) // protocol.splits)
        )
        for name in protocol.methods
    }

    def drop_method(name: str, error: MethodUnavailableError) -> None:
        evaluation.unavailable[name] = error.description
        del accumulators[name]

    if _CALIBRATED_METHOD.name in accumulators and not all(fold.has_evidence for fold in folds):
        drop_method(_CALIBRATED_METHOD.name, MethodUnavailableError(Requirement.CALIBRATION))
    person_indices = {person: index for index, person in enumerate(evaluation.comparisons.people)}
    done, total = 0, sum(len(fold.attempts) for fold in folds)
    for fold in folds:
        if score_methods := [name for name in accumulators if is_score_method(METHODS[name])]:
            fuser = ScoreFuser(fold, fold.attempts)
            development_fuser = ScoreFuser(fold, fold.development.attempts) if fold.development else None
            for name in score_methods:
                report_progress(_("Fusing"), done, total)
                try:
                    development_scores = development_fuser.compute_scores(name) if development_fuser else None
                    accumulators[name].add_scores(fold, fuser.compute_scores(name), development_scores)
                except MethodUnavailableError as error:
                    drop_method(name, error)
        positions: dict[str, list[tuple[float, int, int]]] = {
            name: [] for name in accumulators if name not in score_methods
        }
        mated = fold.attempts[fold.comparisons.mate_indices[fold.attempts] >= 0]
        for step, attempt in enumerate(mated.tolist() if positions else ()):
            report_progress(_("Fusing"), done + step, total)
            lists = fold.build_rank_lists(attempt, protocol.depth)
            mate = fold.comparisons.people[fold.comparisons.mate_indices[attempt]]
            for name in list(positions):
                try:
                    positions[name].append(_locate_mate(fuse(lists, name, fit=fold.fit), mate, person_indices))
                except MethodUnavailableError as error:
                    drop_method(name, error)
                    del positions[name]
        for name, rows in positions.items():
            table = np.array(rows).reshape(-1, 3)
            accumulators[name].add_positions(mated, table[:, :2], table[:, 2].astype(np.intp))
        done += len(fold.attempts)
    evaluation.results |= {name: accumulator.compute_result() for name, accumulator in accumulators.items()}


def _locate_mate(consensus: Consensus, mate: str, person_indices: Mapping[str, int]) -> tuple[float, int, int]:
    """Return the counts of people ahead of `mate` (infinity if unlisted) and tied with it, and a wrong leader or -1."""
    top_impostor = next((person_indices[person] for person in consensus.leaders if person != mate), -1)
    ahead_count = 0
    for tier in consensus.tiers:
        if mate in tier:
            return ahead_count, len(tier) - 1, top_impostor
        ahead_count += len(tier)
    return np.inf, 0, top_impostor


def _run_sweep(
    context: MeasurementContext, report_progress: ProgressCallback, fit_function: FitFunction
) -> Iterator[SweepResult]:
    """Measure the methods on each subset of two or more matchers and at each list depth, with the same splits."""
    matchers = context.comparisons.matchers
    protocol = replace(context.protocol, target_fmrs=(), target_fpirs=(), thresholds={})
    sizes = range(2 if protocol.sweep_matchers else len(matchers), len(matchers) + 1)
    subsets = [subset for size in sizes for subset in combinations(matchers, size)]
    list_methods = tuple(name for name in protocol.methods if not is_score_method(METHODS[name]))
    for done, subset in enumerate(subsets):

        def report_subset(*_progress: object, done: int = done) -> None:
            report_progress(_("Sweeping"), done, len(subsets))

        fitted = Evaluation(context.comparisons.select_matchers(subset), protocol)
        _create_folds(fitted, report_subset, fit_function)
        for index, depth in enumerate(protocol.sweep_depths or (protocol.depth,)):
            variant = replace(protocol, depth=depth, methods=list_methods if index else protocol.methods)
            evaluation = Evaluation(fitted.comparisons, variant, folds=fitted.folds)
            subset_context = context._replace(comparisons=fitted.comparisons, protocol=variant, group_members={})
            _measure_methods(evaluation, subset_context, report_subset)
            for result in evaluation.methods:
                yield SweepResult(subset, depth if result.name in list_methods else None, result)
