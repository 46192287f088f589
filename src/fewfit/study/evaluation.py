"""Turns the fits of one problem into each model's scores and predictor."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import some
from fewfit.data import Column, Dataset, Splitter
from fewfit.estimators.catalog import Entry
from fewfit.estimators.description import Description
from fewfit.models import Predictor, Ranges
from fewfit.models.response import Observed
from fewfit.models.uncertainty.scale import LOGARITHMIC, Scale
from fewfit.runtime import Stage, note
from fewfit.study.calibration import Tested, block_mean_errors
from fewfit.study.chance_scores import ChanceScores, residuals
from fewfit.study.fit import Fit
from fewfit.study.plan import CHECK, FINAL, Learned, Problem, Refined
from fewfit.study.scores import SIGNIFICANCE, Scores, as_scored, p_values_against_best, rms
from fewfit.study.scoring import AnyScores, ProblemScorer, out_of_fold, score_holdout
from fewfit.study.sensitivity import reversals, swings
from fewfit.study.settings import Settings

Fits = Mapping[str, Mapping[Stage, Fit]]  # by model


@dataclass(frozen=True, eq=False)
class Result:
    """One model's part in one problem. Predictions are in the response's own values."""

    name: str
    baseline: bool
    entry: Entry | None  # None for a baseline that cannot be saved
    predicted: Array  # out of fold; NaN for rows that were never tested
    out_of_fold: Array  # the same for scoring: see `as_scored` and `Dataset.scored`
    scores: AnyScores  # of all tested rows together
    fold_rmse: Array
    errors: Array  # actual less predicted, on the evaluation's scale; NaN for rows that are not scored
    log_scores: Scores | None  # of the logarithms, if that is the scale
    learned_logs: bool  # whether its final fit did
    p_value: float  # that it is as good as the best model
    seconds: float  # of all its fits together
    history: dict[str, Any]  # of its final fit
    settings: dict[str, Any]
    description: Description
    training: AnyScores | None  # how closely that fit follows its own rows, which says nothing of accuracy
    fitted: Array  # its predictions for those rows; NaN for any that were not sampled
    holdout: Array  # predictions for the problem's holdout, if it has one
    holdout_scores: AnyScores | None
    predictor: Predictor | None  # None for a baseline that has no network
    reversals: dict[str, float]  # how far it moves against each stated direction, when left free to
    tested: Sequence[Tested]  # each row's distribution, as if the row were new
    intervals: Array  # their lower and upper ends, by row; NaN where there is none
    coverage: float  # the share of a backtest's rows that those intervals held
    holdout_intervals: Array  # their lower and upper ends, if it has a predictor
    holdout_coverage: float
    extrapolated: Array | None  # its predictions for the problem's outer rows, from a fit without those rows
    corrected: tuple[Scores, Scores] | None  # of a soft sensor given the lab values, and of the last alone
    rmse_by_length: list[float]  # of a search for a formula: out of fold, with at most 1, 2, 3… terms
    # Of a repeated comparison. All else, apart from `p_value`, is of the first split.
    repeats: pd.DataFrame | None = None  # a row of `score_columns` for each repeat
    repeated_errors: Array | None = None  # repeats × all rows of the table, like `errors`

    @property
    def judged(self) -> AnyScores:
        """The scores by which it is checked."""
        return self.log_scores or self.scores

    @property
    def judged_rmses(self) -> Array:
        """The RMSE of each repeat. It is ranked by their mean."""
        if self.repeats is None:
            return np.array([self.judged.rmse])
        if isinstance(self.scores, ChanceScores):
            return self.repeats["deviance"].to_numpy() ** 0.5
        return self.repeats["log_rmse" if self.log_scores else "rmse"].to_numpy()

    @property
    def obeys_directions(self) -> bool:
        return bool(self.entry and self.entry.monotone)

    @property
    def rmse_sd(self) -> float:
        return float(self.fold_rmse.std(ddof=1)) if len(self.fold_rmse) > 1 else np.nan

    @property
    def tied_with_best(self) -> bool:
        """Whether it is the best model, or these folds cannot tell it from the best."""
        return self.p_value > SIGNIFICANCE

    @property
    def structure(self) -> dict[str, Any]:
        return self.predictor.network.sizes if self.predictor else {}

    def figures(self) -> dict[str, Any]:
        """Its row of the leaderboard."""
        repeated: dict[str, float] = {}
        for name, values in () if self.repeats is None else self.repeats.items():
            repeated |= {f"repeated_{name}": values.mean(), f"repeated_{name}_sd": values.std()}
        corrected = asdict(self.corrected[0]) if self.corrected else {}
        return {
            **repeated,
            **(
                {"rmse": self.scores.rmse, "rmse_sd": self.rmse_sd} if isinstance(self.scores, Scores) else {}
            ),
            **score_columns(self.scores, self.log_scores),
            "seconds": self.seconds,
            "p_value": self.p_value,
            "tied_with_best": self.tied_with_best,
            "yardstick": self.baseline,  # the key that users' scripts read
            **score_columns(holdout=self.holdout_scores),
            **{f"with_lab_{name}": value for name, value in corrected.items()},
        }


def score_columns(
    scores: AnyScores | None = None, logs: Scores | None = None, holdout: AnyScores | None = None
) -> dict[str, float]:
    """Name the scores as the leaderboard does."""
    return (
        (asdict(scores) if scores else {})
        | ({"log_rmse": logs.rmse, "log_r2": logs.r2} if logs else {})
        | ({f"holdout_{name}": value for name, value in asdict(holdout).items()} if holdout else {})
    )


@dataclass(frozen=True, eq=False)
class Evaluation:
    problem: Problem
    results: dict[str, Result]  # the best first
    saved: Result
    scale: Scale  # on which models are compared: logarithmic if the saved one learned logarithms
    variation: Array  # the results on that scale, as `scores.variation` gives them
    splitter: Splitter  # of the rows that the results' errors are listed by, repeated ones if there are any

    @property
    def actual(self) -> Array:
        return self.scale.apply(self.problem.dataset.y)

    @property
    def scaled_name(self) -> str:
        return self.scale.name_of(self.problem.dataset.schema.target)

    @property
    def scaled_target(self) -> Column:
        """The target as it is judged, in whose units the errors are. A logarithm is no percentage."""
        return self.problem.dataset.schema.targets[0] if self.scale.is_plain else Column(self.scaled_name)

    def p_values(self, results: Sequence[Result]) -> list[float]:
        """Test each against the first, over all repeats."""
        errors = np.array(
            [r.errors[None] if r.repeated_errors is None else r.repeated_errors for r in results]
        )
        tested = np.flatnonzero(np.isfinite(errors[0]).any(axis=0))
        return p_values_against_best(errors[..., tested], self.splitter.take(tested))

    def ranked(self) -> "Evaluation":
        """Put the best first, and test each against it."""
        order = sorted(self.results.values(), key=lambda result: result.judged_rmses.mean())
        p_values = self.p_values(order)
        results = {each.name: replace(each, p_value=p) for each, p in zip(order, p_values, strict=True)}
        return replace(self, results=results, saved=results[self.saved.name])

    def fold_errors(self, name: str) -> Array:
        """Each fold's RMSE on that scale."""
        result = self.results[name]
        if self.scale.is_plain:
            return result.fold_rmse
        errors = self.actual - self.scale.of_tested(
            as_scored(self.problem.dataset, result.predicted, self.scale)
        )
        return np.array([rms(errors[test]) for _, test in self.problem.splits])

    def learned(self, name: str, set_aside: bool) -> Learned:
        """Gather what a model keeps. If not `set_aside`, a holdout came from another file."""
        data, unseen, result = self.problem.dataset, self.problem.holdout, self.results[name]
        columns: list[Any] = [data.X, data.y, data.rows, data.y - result.out_of_fold, data.limit_sides]
        if unseen:
            later = (
                unseen.X,
                unseen.y,
                unseen.rows * (1 if set_aside else -1),
                unseen.y - result.holdout,
                unseen.limit_sides,
            )
            columns = list(map(np.concatenate, zip(columns, later, strict=True)))
        assert result.predictor
        X, y, rows, errors, sides = columns
        observed = Observed(X, y, rows, errors, sides=sides if sides.any() else None)
        observed = observed.knowing(data.mistyped_rows.X, data.mistyped_rows.y).sampled()
        return Learned(result.predictor, result.history, data.y - result.out_of_fold, observed)

    @property
    def predictions(self) -> pd.DataFrame:
        data = self.problem.dataset
        folds = pd.Series(pd.NA, index=range(len(data.y)), dtype="Int64")
        for fold, (_train, test) in enumerate(self.problem.splits, 1):
            folds.iloc[test] = fold
        predicted = {name: result.predicted for name, result in self.results.items()}
        scored = {} if (counted := self.problem.counted_rows).all() else {"scored": counted}
        return _by_row(data, {"fold": folds, "actual": data.y, **predicted, **scored})

    @property
    def holdout_predictions(self) -> pd.DataFrame | None:
        if (data := self.problem.holdout) is None:
            return None
        return _by_row(data, {"actual": data.y} | {name: each.holdout for name, each in self.results.items()})


def _by_row(dataset: Dataset, columns: dict[str, Any]) -> pd.DataFrame:
    times = {} if dataset.times is None else {"time": dataset.times}
    limits = {} if dataset.sides is None else {"at_limit": np.array(["", ">", "<"])[dataset.sides[:, 0]]}
    return pd.DataFrame({"row": dataset.rows, **times, **columns, **limits}).sort_values(
        "row", ignore_index=True
    )


def evaluate(problem: Problem, fits: Fits, settings: Settings) -> Evaluation:
    features = problem.features()
    data, actual, splits = features.data, problem.dataset.y, problem.splits
    kept = problem.scored_rows
    folds = [test[kept[test]] if kept[test].any() else test for _, test in splits]
    # Final fits all train on the same rows, so their encoders are equal.
    encoder = fits[settings.saved][FINAL].encoder
    Z = encoder.transform(data.X)
    covered = problem.region(data, encoder), Ranges.of(data)

    scale = fits[settings.saved][FINAL].pilot.scoring_scale
    scorer, results = ProblemScorer(problem.dataset, features, kept, scale), {}
    for name, stages in fits.items():
        refined = problem.refined(name, {stage: fit.predicted for stage, fit in stages.items()})
        predicted, factors = (
            out_of_fold(splits, each, len(actual)) for each in (refined.predicted, refined.factors)
        )
        scores, log_scores, errors, outputs = scorer(predicted)
        misses = residuals(data, predicted) if data.is_event else as_scored(data, predicted, scale) - data.y
        final, found, predictor = stages[FINAL], None, None
        assert final.description
        if final.network:
            found = problem.calibrate(features, Z, np.where(kept, predicted, np.nan), factors, final)
            parts = final.encoder, final.network, found.errors, *covered
            predictor = Predictor(*parts, scores.rmse, None, data.bounds, block_mean_errors(errors))
            if problem.has_plain_inputs:
                predictor = replace(predictor, swings=swings(data, predictor))
        holdout, holdout_scores, holdout_intervals, holdout_coverage = _on_holdout(
            problem, refined, predictor, scale
        )
        others = problem.corrected(outputs)
        results[name] = Result(
            name=name,
            baseline=name not in settings.models,
            entry=settings.entries.get(name),
            predicted=features.base + predicted,
            out_of_fold=features.base + outputs,
            scores=scores,
            fold_rmse=np.array([rms(misses[test]) for test in folds]),
            errors=errors,
            log_scores=log_scores,
            learned_logs=final.pilot.scale == LOGARITHMIC,
            p_value=np.nan,  # until all are ranked
            seconds=sum(fit.seconds for stage, fit in stages.items() if stage != CHECK),
            history=final.history | dict(refined.history),
            settings=final.settings,
            description=final.description,
            training=final.training,
            fitted=final.fitted,
            holdout=holdout,
            holdout_scores=holdout_scores,
            holdout_intervals=holdout_intervals,
            predictor=predictor,
            reversals=reversals(data, final.encoder, final.unconstrained) if final.unconstrained else {},
            tested=found.tested if found else (),
            intervals=found.intervals(problem.dataset) if found else np.empty((2, 0)),
            coverage=found.coverage if found else np.nan,
            holdout_coverage=holdout_coverage,
            extrapolated=stages[CHECK].predicted if CHECK in stages else None,
            rmse_by_length=_rmse_by_length(stages, problem, scorer),
            corrected=others
            and (Scores.of(actual[kept], others[0][kept]), Scores.of(actual[kept], others[1][kept])),
        )
    return Evaluation(
        problem, results, results[settings.saved], scale, scorer.variation, data.splitter
    ).ranked()


def _rmse_by_length(stages: Mapping[Stage, Fit], problem: Problem, scorer: ProblemScorer) -> list[float]:
    found = {stage: fit.by_length for stage, fit in stages.items() if fit.by_length is not None}
    lengths = range(len(found[FINAL]) if found else 0)
    by_fold = ({stage: each[at] for stage, each in found.items()} for at in lengths)
    scored = (scorer(out_of_fold(problem.splits, each, len(problem.dataset.y))) for each in by_fold)
    return [(each.log_scores or each.scores).rmse for each in scored]


def _on_holdout(
    problem: Problem, refined: Refined, predictor: Predictor | None, scale: Scale
) -> tuple[Array, AnyScores | None, Array, float]:
    """Return the predictions, their scores, their intervals, and the share of rows that those held."""
    intervals, coverage = np.empty((2, 0)), np.nan
    if not problem.holdout:
        return np.empty(0), None, intervals, coverage
    data, base, *_ = problem.features(holdout=True)
    predicted, factors = refined.predicted[FINAL], refined.factors[FINAL]
    if predictor:
        found = predictor.distribution(data.X).moved(predictor.errors.scale.admitted(predicted), factors)
        intervals, coverage = base + found.interval(), float(found.holds(data.y, data.limit_sides).mean())
        if (undefined := ~predictor.network.is_defined(predictor.encoder.transform(data.X))).any():
            note(
                "The formula cannot be computed for these test rows, so the mean stands in for it: {rows}.",
                rows=some(data.rows[undefined], 8),
            )
    return base + predicted, score_holdout(problem.holdout, base + predicted, scale), intervals, coverage
