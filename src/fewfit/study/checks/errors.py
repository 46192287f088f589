"""The checks of whether the errors and the intervals will hold for new rows."""

from typing import Any

import numpy as np
from scipy.special import bdtr

from fewfit._utils.formatting import some
from fewfit.messages import Message
from fewfit.models import LEVEL, Grade
from fewfit.study.calibration import surprises
from fewfit.study.checks.accuracy import LEAST_EXPLAINED
from fewfit.study.diagnostics import NEGLIGIBLE, fold_spread, ljung_box, outlying_rows
from fewfit.study.judging import Candidate, Check, holdout_check, rounded
from fewfit.study.scores import SIGNIFICANCE, as_scored

# These define what the verdict's words mean. They are choices, which the manual states.
FEWEST_ROWS = 15  # the smallest table that fewfit is meant for
_FEWEST_IN_FOLD = 3  # rows
_LEAST_COVERAGE = 0.82  # two standard errors under 90%, for a backtest worth 60 independent values

# Tuned: benchmarks/checks.py measures the false alarms and the power, and --constants varies these.
_LEAST_HOLDOUT_COVERAGE = 0.75
_HOLDOUT_SIGNIFICANCE = 0.01
_MOST_LATE_ERROR = 1.5  # times the usual MAE

_TOO_FEW_ROWS = Message("There are too few rows for this check: add more.")


def holdout(model: Candidate) -> Check | None:
    """It fails when the rows set aside leave the interval far too often for chance. The worst step counts."""
    result = min((step.results[model.name] for step in model.steps), key=lambda each: each.holdout_coverage)
    if not result.holdout_scores:
        return None
    rows, inside = len(result.holdout), round(result.holdout_coverage * len(result.holdout))
    rmse, expected = result.holdout_scores.rmse, result.scores.rmse
    figures = {"rmse": rmse, "expected": expected, "inside": inside, "rows": rows}
    evidence = Message(
        "RMSE {rmse} against the expected {expected}, and the 90% interval covered {inside:,} of {rows:,} "
        "rows",
        **rounded(figures, model.problem.dataset.schema.targets[0].shown),
    )
    is_short = inside < _LEAST_HOLDOUT_COVERAGE * rows and bdtr(inside, rows, LEVEL) < _HOLDOUT_SIGNIFICANCE
    grade: Grade = "unreliable" if 2 * inside < rows else "care"
    return holdout_check(model, not is_short, evidence, figures, grade)


def interval(model: Candidate) -> Check | None:
    title, predictor = Message("90% interval"), model.result.predictor
    if predictor and (shortfall := predictor.errors.shape.shortfall(LEVEL)):
        evidence = Message("{rows} tested rows", rows=len(predictor.errors.shape.scores))
        use = Message("It was tested on too few rows to say how far it may miss.")
        return Check(title, "fail", shortfall, evidence).limiting("care", use)
    measured = [share for step in model.steps if np.isfinite(share := step.results[model.name].coverage)]
    if not measured:
        return None
    figures = {"coverage": float(np.mean(measured))}
    evidence = Message("it covered {coverage:.0%} of later values in the backtest", **figures)
    advice = Message("Errors grew over time, and faster than the intervals followed. They may be too narrow.")
    if passed := figures["coverage"] >= _LEAST_COVERAGE:
        advice = Message("The intervals kept their coverage over time, so nothing is needed.")
    use = Message("Its forecasts are of use, but their intervals may be too narrow.")
    return Check.of(title, passed, advice, evidence, figures).limiting("care", use)


def extrapolation(model: Candidate) -> Check:
    """Where no fit left the latest rows out, the folds have already predicted them from earlier ones."""
    title, data = Message("Extrapolation"), model.problem.dataset
    if not data.ordered:
        advice = Message("The rows have no order. A prediction beyond the data is flagged as out of range.")
        return Check(title, "not-applicable", advice)
    if model.problem.extrapolation is None:
        return Check(title, "not-applicable", _TOO_FEW_ROWS)
    train, test = model.problem.extrapolation
    refitted = model.result.extrapolated
    # A late change would raise the usual error too, and so hide itself, if the last rows counted in both.
    errors, (scale, actual) = np.abs(model.result.errors), (model.steps[-1].scale, model.steps[-1].actual)
    usual, outer = errors[train], errors[test]
    if refitted is not None:
        outer = np.abs(actual[test] - scale.of_tested(as_scored(data.take(test), refitted, scale)))
    if np.isnan(usual).all() or np.isnan(outer).all():
        return Check(title, "not-applicable", _TOO_FEW_ROWS)
    mae, usual_mae = float(np.nanmean(outer)), float(np.nanmean(usual))
    ratio = mae / (max(usual_mae, NEGLIGIBLE * float(actual.std())) or 1.0)
    figures = {"rows": len(test), "mae": mae, "usual_mae": usual_mae, "ratio": ratio}
    evidence = Message(
        "MAE {mae} on {rows} rows, against the usual {usual_mae}", **rounded(figures, model.shown)
    )
    advice = Message("Errors are larger on the latest rows: the process may be drifting, so refit often.")
    if steady := ratio <= _MOST_LATE_ERROR:
        advice = Message("The model is about as accurate on the latest rows, so nothing is needed.")
    use = Message("It followed the earlier rows better than the latest, so expect larger errors from now on.")
    return Check.of(title, steady, advice, model.on_scale(evidence), figures).limiting("care", use)


def residuals(model: Candidate) -> Check:
    """Errors further than one step ahead overlap, so this uses the first step."""
    title, (_, errors) = Message("Residuals"), model.tested(0)
    if not model.problem.dataset.ordered:
        advice = Message("The rows have no order. For a log, give {setting.time} or {setting.ordered}.")
        return Check(title, "not-applicable", advice)
    if len(errors) < FEWEST_ROWS:
        return Check(title, "not-applicable", _TOO_FEW_ROWS)
    figures = ljung_box(errors)
    p = "p\xa0<\xa00.001" if figures["p_value"] < 0.001 else f"p\xa0=\xa0{figures['p_value']:.3f}"
    evidence = Message("Ljung-Box Q = {statistic} at lag {lags}, {p}", **rounded(figures), p=p)
    if independent := figures["p_value"] > SIGNIFICANCE:
        advice = Message("The errors show no pattern over time, so nothing is needed.")
    else:
        advice = Message(
            "The residuals are autocorrelated, so earlier rows would help. A forecast with "
            "{setting.horizon:0} uses them."
        )
    return Check.of(title, independent, advice, evidence, figures)


def folds(model: Candidate) -> Check:
    """A fold with only an exact row or two is no sample. Single rows are for the check of outliers."""
    title, (actual, _) = Message("Agreement of folds"), model.tested()
    is_exact = model.problem.dataset.limit_sides == 0
    counts = np.array([is_exact[test].sum() for _, test in model.problem.splits])
    if len(errors := model.steps[-1].fold_errors(model.name)[counts >= _FEWEST_IN_FOLD]) < 2:
        return Check(title, "not-applicable", _TOO_FEW_ROWS)
    disagree, figures = fold_spread(errors, actual)
    evidence = Message("RMSE from {best} to {worst}", **rounded(figures, model.shown))
    advice = Message("The folds agree, so the reported error is a fair guide.")
    if disagree:
        advice = Message(
            "The folds disagree widely: treat the reported error as rough, and look for outliers or for "
            "conditions that have few rows."
        )
    found = Check.of(title, not disagree, advice, model.on_scale(evidence), figures)
    use = Message("It predicts some of the data well, and some hardly at all.")
    useless = figures["worst"] ** 2 > (1 - LEAST_EXPLAINED) * actual.var()
    return found.limiting("care", use) if useless else found


def outliers(model: Candidate) -> Check:
    title, step = Message("Outliers"), model.steps[0]
    data, result = step.problem.dataset, step.results[model.name]
    if sum(len(each.rows) for each in result.tested) < FEWEST_ROWS:
        return Check(title, "not-applicable", _TOO_FEW_ROWS)
    found, limit = outlying_rows(surprises(data, result.tested), result.errors, step.actual)
    figures: dict[str, Any] = {"count": len(found), "limit": limit}
    for key, values in {"rows": data.rows, "actual": data.y, "predicted": result.predicted}.items():
        figures[key] = values[found[:100]].tolist()
    evidence = Message("{count} beyond {limit} standard deviations", **rounded(figures))
    advice = Message("No row stands out from the rest, so nothing is needed.")
    if len(found):
        advice = Message(
            "These rows of the file are far from their predictions, so check them for typing or measuring "
            "errors: {rows}.",
            rows=some(data.rows[found], 10),
        )
    return Check.of(title, not len(found), advice, evidence, figures)
