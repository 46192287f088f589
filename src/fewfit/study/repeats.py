"""The later splits of a repeated comparison. They add scores, which rank the models, and nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Indices
from fewfit.models.uncertainty.scale import Scale
from fewfit.study.evaluation import Evaluation, Fits, score_columns
from fewfit.study.plan import FINAL, Plan, Problem
from fewfit.study.scoring import ProblemScorer, out_of_fold, score_holdout

_Repeat = tuple[str, dict[str, float], Indices, Array]  # a model, its scores, rows' numbers and their errors


def with_repeats(first: Evaluation, plan: Plan, position: int, later: Sequence[Fits]) -> Evaluation:
    """Add the fits of each later split to the evaluation of the plan's problem at this position."""
    assert plan.table
    table, rows = plan.table.response(position), first.problem.dataset.rows
    found: list[_Repeat] = [
        (name, score_columns(each.scores, each.log_scores, each.holdout_scores), rows, each.errors)
        for name, each in first.results.items()
    ]
    for problems, fits in zip(plan.repeats, later, strict=True):
        found += _scored(problems[position], fits, first.scale)
    results, places = {}, pd.Index(table.rows)
    for name, result in first.results.items():
        own = [each[1:] for each in found if each[0] == name]
        errors = np.full((len(own), len(places)), np.nan)
        for repeat, (_, numbers, values) in enumerate(own):
            errors[repeat, places.get_indexer(pd.Index(numbers))] = values
        results[name] = replace(
            result, repeats=pd.DataFrame([each[0] for each in own]), repeated_errors=errors
        )
    return replace(first, results=results, splitter=table.splitter).ranked()


def _scored(problem: Problem, fits: Fits, scale: Scale) -> Iterator[_Repeat]:
    """Keep to the first split's kind of scale, whatever these fits learned, so that scores compare."""
    # A result without a logarithm may have lain in the first split's holdout.
    usable = scale.is_plain | (problem.dataset.y > 0)
    data = problem.dataset.take(usable)
    scale = Scale.of(scale.power, data.y)
    scorer = ProblemScorer(
        data, replace(problem, dataset=data).features(), problem.scored_rows[usable], scale
    )
    for name, stages in fits.items():
        by_stage = {stage: fit.predicted for stage, fit in stages.items()}
        scored = scorer(out_of_fold(problem.splits, by_stage, len(usable))[usable])
        holdout = score_holdout(problem.holdout, by_stage[FINAL], scale) if problem.holdout else None
        yield name, score_columns(scored.scores, scored.log_scores, holdout), data.rows, scored.errors


def folds_vary(plan: Plan) -> bool:
    """Whether any repeat has other folds than the first. A log's cannot, nor can leave-one-out."""

    def folds(problem: Problem) -> set[frozenset[int]]:
        return {frozenset(problem.dataset.rows[test].tolist()) for _train, test in problem.splits}

    first = folds(plan.problems[0])
    return any(folds(problems[0]) != first for problems in plan.repeats)


def holdout_varies(plan: Plan) -> bool:
    return any(
        not np.array_equal(each[0].dataset.rows, plan.problems[0].dataset.rows) for each in plan.repeats
    )
