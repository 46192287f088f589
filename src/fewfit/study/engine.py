"""The one engine: it fits every model to every problem of a plan, scores them, and judges them."""

import warnings
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby, product
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from fewfit._utils.threads import serial_math, thread_count, thread_map, using_threads
from fewfit.estimators.catalog import LINEAR, MODELS
from fewfit.messages import InputError, Message
from fewfit.models.network import in_bulk
from fewfit.runtime import Progress, collecting_notes, repeat, report, working
from fewfit.study.checks import run_checks
from fewfit.study.evaluation import Evaluation, Fits, evaluate
from fewfit.study.explanation import contours, contributions
from fewfit.study.fit import Fit
from fewfit.study.judging import Candidate
from fewfit.study.level_means import level_means
from fewfit.study.plan import CHECK, Plan
from fewfit.study.remarks import note_other_models
from fewfit.study.repeats import with_repeats
from fewfit.study.results import Findings, Study
from fewfit.study.runner import run_tasks
from fewfit.study.sensitivity import influences, response_curves
from fewfit.study.tasks import make_tasks


def run_plan(plan: Plan) -> Study:
    """A model that cannot be fitted is left out with a note, unless it is linear or the one to save."""
    repeat(*plan.notes)
    if plan.questions:
        note = Message("Questions are open, so their likelier answers are assumed.")
        report(Progress("note", note=note, questions=plan.questions))
    # OpenBLAS's limit obeys only the thread that first set it, so it is held here for all the workers.
    with serial_math(), using_threads(plan.settings.jobs), warnings.catch_warnings():
        # Tuning a baseline tries settings that do not converge. The filter is shared by all threads.
        warnings.filterwarnings(
            "ignore", category=ConvergenceWarning, module=r"sklearn\.(svm|gaussian_process)"
        )
        warnings.filterwarnings("ignore", "[yY] residual is constant")  # PLS, once the fit is exact
        fits, failures = _fit_all(plan)
        with working(Message("Checking the models")):
            findings, models = _judge_all(plan, fits, failures)
    return Study(plan, findings[plan.settings.saved], models, failures)


def with_saved(study: Study, name: str) -> Study:
    """Describe another of the study's models, from the same fits and the same ranking."""
    responses = {}
    with serial_math():
        for target, findings in study.responses.items():
            steps = [replace(step, saved=step.results[name]) for step in findings.steps]
            responses[target] = _judge(name, steps, study.plan)
    plan, origin = study.plan, study.plan.origin
    if origin.words and name in MODELS:  # the command must save it too
        first = replace(plan.settings, models=tuple(dict.fromkeys([name, *plan.settings.models])))
        words = (*origin.words[: len(origin.words) - len(plan.settings.arguments())], *first.arguments())
        plan = replace(plan, origin=replace(origin, words=words))
    return Study(plan, responses, study.models, study.failures)


def _judge_all(
    plan: Plan, fits: list[list[Fits]], failures: Collection[str]
) -> tuple[dict[str, dict[str, Findings]], dict[str, Any]]:
    """Return, by model, what was found for each response, and the model itself."""
    threads = thread_count(plan.settings.jobs)

    def evaluated(at: int) -> Evaluation:
        first, *later = (each[at] for each in fits)
        found = evaluate(plan.problems[at], first, plan.settings)
        return with_repeats(found, plan, at, later) if later else found

    evaluations = thread_map(evaluated, range(len(plan.problems)), threads)
    fits.clear()
    by_response = groupby(evaluations, lambda evaluation: evaluation.problem.dataset.schema.target)
    steps = {target: list(group) for target, group in by_response}
    names = [
        name
        for name in plan.problems[0].learners
        if name not in failures and evaluations[0].results[name].predictor
    ]

    def judge(pair: tuple[str, str]) -> Findings:
        name, target = pair
        with in_bulk(bool((entry := evaluations[0].results[name].entry) and entry.compiles)):
            return _judge(name, steps[target], plan)

    judged, models = iter(thread_map(judge, product(names, steps), threads)), {}
    findings = {name: {target: next(judged) for target in steps} for name in names}
    for name in names:
        learned = [each.learned(name, bool(plan.settings.holdout)) for each in evaluations]
        models[name] = plan.make_model(name, learned, [each.verdict for each in findings[name].values()])
    return findings, models


def _fit_all(plan: Plan) -> tuple[list[list[Fits]], dict[str, Message]]:
    """Return the fits by repeat and problem, and why any other model could not be fitted to all."""
    fits: list[list[Any]] = [
        [{name: {} for name in problem.learners} for problem in problems]
        for problems in (plan.problems, *plan.repeats)
    ]
    failures: dict[str, Message] = {}
    with closing(run_tasks(make_tasks(plan), plan.settings.jobs, plan.settings.cluster)) as outcomes:
        for task, outcome in outcomes:
            if isinstance(outcome, Fit):
                fits[task.repeat][task.position][task.model][task.stage] = outcome
            elif task.stage != CHECK:
                if task.repeat:
                    outcome = Message("In repeat {number}: {reason}", number=task.repeat + 1, reason=outcome)
                if task.model in (plan.settings.saved, LINEAR):
                    raise InputError("{name} could not be fitted. {reason}", name=task.model, reason=outcome)
                if not (task.repeat and task.model in failures):
                    failures[task.model] = outcome
    for each, name in product(chain.from_iterable(fits), failures):
        each.pop(name, None)
    return fits, dict(sorted(failures.items()))


def _judge(name: str, steps: Sequence[Evaluation], plan: Plan) -> Findings:
    problem, predictor = steps[-1].problem, steps[-1].results[name].predictor
    assert predictor
    found = influences(problem, predictor.point, steps[-1].scale)
    candidate = Candidate(name, steps, found, plan.settings.holdout_title, plan.questions)
    checks = run_checks(candidate)
    with collecting_notes() as remarks:
        note_other_models(steps)
    findings, data = Findings(steps, checks, checks.verdict(candidate), found, remarks), problem.dataset
    if name != steps[-1].saved.name or not problem.has_plain_inputs:
        return findings
    whole = plan.table or plan.dataset
    return replace(
        findings,
        curves=response_curves(data, predictor.point, found),
        contributions=contributions(data, predictor, found),
        contours=contours(data, predictor, found),
        level_means=level_means(whole.response(whole.schema.responses.index(data.schema.target))),
    )
