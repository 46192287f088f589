"""From the fits of one problem to each model's scores and predictor."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit.data import Dataset
from fewfit.estimators.description import Description
from fewfit.models import Predictor, Ranges
from fewfit.models.response import Observed
from fewfit.models.uncertainty.scale import Scale
from fewfit.runtime import Stage
from fewfit.study.backtest_calibration import calibrate_backtest
from fewfit.study.calibration import Tested, block_mean_errors, calibrate
from fewfit.study.covered import covered_region
from fewfit.study.plan import CHECK, FINAL, Learned, Problem, Refined
from fewfit.study.scores import SIGNIFICANCE, Scores, as_scored, p_values_against_best, rms, variation
from fewfit.study.sensitivity import reversals, swings
from fewfit.study.settings import Settings
from fewfit.study.tasks import Fit

Fits = Mapping[str, Mapping[Stage, Fit]]  # by model


@dataclass(frozen=True, eq=False)
class Result:
    """One model's part in one problem. Predictions are in the response's own values."""

    name: str
    baseline: bool
    predicted: Array  # out of fold; NaN for rows that were never tested
    out_of_fold: Array  # the same for scoring: see `as_scored` and `Dataset.scored`
    scores: Scores  # of all tested rows together
    fold_rmse: Array
    errors: Array  # actual less predicted, on the evaluation's scale; NaN for rows that are not scored
    log_scores: Scores | None  # of the logarithms, if that is the scale
    learned_logs: bool  # whether its final fit did
    p_value: float  # that it is as good as the best model
    seconds: float  # of all its fits together
    history: dict[str, Any]  # of its final fit
    settings: dict[str, Any]
    description: Description
    training: Scores | None  # how closely that fit follows its own rows, which says nothing of accuracy
    holdout: Array  # predictions for the problem's holdout, if it has one
    holdout_scores: Scores | None
    predictor: Predictor | None  # None for a baseline that has no network
    reversals: dict[str, float]  # how far it moves against each stated direction, when left free to
    tested: Sequence[Tested]  # each row's distribution, as if the row were new
    intervals: Array  # their lower and upper ends, by row; NaN where there is none
    coverage: float  # the share of a backtest's rows that those intervals held
    holdout_coverage: float
    extrapolated: Array | None  # its predictions for the problem's outer rows, from a fit without those rows
    corrected: tuple[Scores, Scores] | None  # of a soft sensor given the lab values, and of the last alone

    @property
    def judged(self) -> Scores:
        """The scores by which it is ranked and checked."""
        return self.log_scores or self.scores

    @property
    def rmse_sd(self) -> float:
        return float(self.fold_rmse.std(ddof=1)) if len(self.fold_rmse) > 1 else np.nan

    @property
    def tied_with_best(self) -> bool:
        """True for the best model, and for those that these folds cannot tell apart from it."""
        return self.p_value > SIGNIFICANCE

    @property
    def structure(self) -> dict[str, Any]:
        return self.predictor.network.sizes if self.predictor else {}

    def figures(self) -> dict[str, Any]:
        """Its row of the leaderboard."""
        holdout = asdict(self.holdout_scores) if self.holdout_scores else {}
        corrected = asdict(self.corrected[0]) if self.corrected else {}
        logs = {"log_rmse": self.judged.rmse, "log_r2": self.judged.r2} if self.log_scores else {}
        return {
            "rmse": self.scores.rmse,
            "rmse_sd": self.rmse_sd,
            **asdict(self.scores),
            **logs,
            "seconds": self.seconds,
            "p_value": self.p_value,
            "tied_with_best": self.tied_with_best,
            "yardstick": self.baseline,  # the key that users' scripts read
            **{f"holdout_{name}": value for name, value in holdout.items()},
            **{f"with_lab_{name}": value for name, value in corrected.items()},
        }


@dataclass(frozen=True, eq=False)
class Evaluation:
    problem: Problem
    results: dict[str, Result]  # the best first
    saved: Result
    scale: Scale  # on which models are compared: logarithmic if the saved one learned logarithms
    variation: Array  # the results on that scale, as `scores.variation` gives them

    @property
    def actual(self) -> Array:
        return self.scale.apply(self.problem.dataset.y)

    @property
    def scaled_name(self) -> str:
        return self.scale.name_of(self.problem.dataset.schema.target)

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
        """If not `set_aside`, a holdout came from another file."""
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
        scored = {} if self.problem.step or data.scored.all() else {"scored": data.scored}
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
    tested = np.concatenate([test for _, test in splits])
    kept = np.isin(np.arange(len(actual)), tested) & (problem.lagged | data.scored)
    folds = [test[kept[test]] if kept[test].any() else test for _, test in splits]
    # Final fits all train on the same rows, so their encoders are equal.
    encoder = fits[settings.saved][FINAL].encoder
    Z = encoder.transform(data.X)
    covered = covered_region(data, encoder, lean=bool(problem.step)), Ranges.of(data)

    scale = fits[settings.saved][FINAL].pilot.scoring_scale
    predicted, outputs, fold_rmse, calibrations, refined = {}, {}, {}, {}, {}
    for name, stages in fits.items():
        refined[name] = problem.refined(name, {stage: fit.predicted for stage, fit in stages.items()})
        predicted[name], factors = np.full((2, len(actual)), np.nan)
        for fold, (_train, test) in enumerate(splits, 1):
            predicted[name][test], factors[test] = refined[name].predicted[fold], refined[name].factors[fold]
        scored = as_scored(data, predicted[name], scale)
        outputs[name] = np.where(kept, scored, np.nan)
        fold_rmse[name] = np.array([rms((scored - data.y)[test]) for test in folds])
        if stages[FINAL].network:
            calibrations[name] = (
                calibrate_backtest(problem, features, Z, outputs[name], factors)
                if problem.lagged
                else calibrate(data, Z, np.where(kept, predicted[name], np.nan), stages[FINAL].pilot)
            )
    # A run that its design cannot do without is not tested, but is part of the variation to be explained.
    varied = variation(problem.dataset, scale)
    whole = varied[kept if data.ordered else data.scored]
    in_units = whole if scale.is_plain else scale.restore(whole)
    if not scale.is_plain and data.limit_sides.any():
        in_units = np.zeros(1)  # the true results' variance is then unknown, and so is R²
    scores = {name: Scores.of(actual[kept], (features.base + outputs[name])[kept], in_units) for name in fits}
    on_scale = {name: scale.of_tested(features.base + outputs[name]) for name in fits}
    errors = {name: scale.apply(actual) - on_scale[name] for name in fits}
    judged = {name: Scores.of(scale.apply(actual[kept]), on_scale[name][kept], whole) for name in fits}
    ranked = sorted(fits, key=lambda name: judged[name].rmse)
    p_values = p_values_against_best(
        np.array([errors[name][kept] for name in ranked]), data.splitter.take(np.flatnonzero(kept))
    )
    results = {}
    for name, p_value in zip(ranked, p_values, strict=True):
        final, found, predictor = fits[name][FINAL], calibrations.get(name), None
        assert final.description
        if found and final.network:
            parts = final.encoder, final.network, found.errors, *covered
            predictor = Predictor(
                *parts, scores[name].rmse, None, data.bounds, block_mean_errors(errors[name])
            )
            predictor = predictor if problem.lagged else replace(predictor, swings=swings(data, predictor))
        holdout, holdout_scores, holdout_coverage = _on_holdout(problem, refined[name], predictor, scale)
        others = problem.corrected(outputs[name])
        results[name] = Result(
            name=name,
            baseline=name not in settings.models,
            predicted=features.base + predicted[name],
            out_of_fold=features.base + outputs[name],
            scores=scores[name],
            fold_rmse=fold_rmse[name],
            errors=errors[name],
            log_scores=None if scale.is_plain else judged[name],
            learned_logs=not final.pilot.scale.is_plain,
            p_value=p_value,
            seconds=sum(fit.seconds for stage, fit in fits[name].items() if stage != CHECK),
            history=final.history | dict(refined[name].history),
            settings=final.settings,
            description=final.description,
            training=final.training,
            holdout=holdout,
            holdout_scores=holdout_scores,
            predictor=predictor,
            reversals=reversals(data, final.encoder, final.unconstrained) if final.unconstrained else {},
            tested=found.tested if found else (),
            intervals=found.intervals(problem.dataset) if found else np.empty((2, 0)),
            coverage=found.coverage(problem.dataset) if found and problem.lagged else np.nan,
            holdout_coverage=holdout_coverage,
            extrapolated=fits[name][CHECK].predicted if CHECK in fits[name] else None,
            corrected=others
            and (Scores.of(actual[kept], others[0][kept]), Scores.of(actual[kept], others[1][kept])),
        )
    return Evaluation(problem, results, results[settings.saved], scale, varied)


def _on_holdout(
    problem: Problem, refined: Refined, predictor: Predictor | None, scale: Scale
) -> tuple[Array, Scores | None, float]:
    """The predictions, their scores, and the share of rows that the interval held."""
    if not problem.holdout:
        return np.empty(0), None, np.nan
    (data, base, *_), coverage = problem.features(holdout=True), np.nan
    predicted, factors = refined.predicted[FINAL], refined.factors[FINAL]
    if predictor:
        found = predictor.distribution(data.X).moved(predictor.errors.scale.admitted(predicted), factors)
        coverage = float(found.holds(data.y, data.limit_sides).mean())
    unseen, predicted = problem.holdout, base + predicted
    whole = variation(unseen, scale) if scale.is_plain else None
    return predicted, Scores.of(unseen.y, as_scored(unseen, predicted, scale), whole), coverage
