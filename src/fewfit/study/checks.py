"""The checks, the gravest first. A new one is one function here. It returns None where it has no place."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.special import bdtr

from fewfit._utils.formatting import fixed, number, some
from fewfit.estimators.catalog import LINEAR
from fewfit.messages import Message
from fewfit.models import LEVEL, Grade
from fewfit.study.calibration import surprises
from fewfit.study.diagnostics import NEGLIGIBLE, fold_spread, ljung_box, outlying_rows
from fewfit.study.event_checks import EVENT_CHECKS
from fewfit.study.judging import Candidate, Check, Checks, holdout_check
from fewfit.study.scores import LEAST_GAIN_OVER_MEAN, SIGNIFICANCE, as_scored, rms

PERSISTENCE, SEASONAL = "persistence", "seasonal-naive"

# These define what the verdict's words mean. They are choices, which the manual states.
CLEAR_GAIN = 0.01  # of a baseline's RMSE: a smaller gain is a tie
LEAST_EXPLAINED = 0.5  # R², under which most of the variation is unexplained
_GAIN_WITH_LAB = 0.3  # over the mean, which is what an R² of a half saves: 1 − √0.5
_WILD = 3.0  # times the expected error
_STEEP = 0.5  # the change, for 5% of an input, at which the published method warns
_FLAT = 0.05  # of the target's deviation
_REVERSAL_IN_ERRORS = 0.6  # in RMSEs: a smaller reversal is not worth acting on, however many rows show it
_FEWEST_ROWS = 15  # the smallest table that fewfit is meant for
_SPARE_SETTINGS = 5  # beyond a formula's parameters, without which no flexible model can rival it
_FEWEST_IN_FOLD = 3  # rows
_LEAST_COVERAGE = 0.82  # two standard errors under 90%, for a backtest worth 60 independent values

# Tuned: benchmarks/checks.py measures the false alarms and the power, and --constants varies these.
_LEAST_HOLDOUT_COVERAGE = 0.75
_HOLDOUT_SIGNIFICANCE = 0.01
_MOST_LATE_ERROR = 1.5  # times the usual MAE
_REVERSAL_IN_STANDARD_ERRORS = 8.0  # how far a curve may move against its stated direction, in RMSE / √rows

_TOO_FEW_ROWS = Message("There are too few rows for this check: add more.")

CheckFunction = Callable[[Candidate], Check | None]
CHECKS: list[CheckFunction] = []


def check(function: CheckFunction) -> CheckFunction:
    CHECKS.append(function)
    return function


def run_checks(candidate: Candidate) -> Checks:
    checks = [questions, *EVENT_CHECKS, directions] if candidate.problem.dataset.is_event else CHECKS
    return Checks(**{function.__name__: found for function in checks if (found := function(candidate))})


def _rounded(figures: Mapping[str, Any], shown: Callable[[float], float] = float) -> dict[str, Any]:
    return {
        name: number(shown(value), 3) if isinstance(value, float) else value
        for name, value in figures.items()
    }


def _against_baseline(
    model: Candidate,
    title: Message,
    baseline: Message,
    fix: Message,
    rmse: float,
    baseline_rmse: float,
    gain: float,
) -> Check:
    figures, won = {"rmse": rmse, "baseline_rmse": baseline_rmse}, rmse < (1 - gain) * baseline_rmse
    evidence = Message("RMSE {rmse} against {baseline_rmse}", **_rounded(figures, model.shown))
    advice = Message("The model is no better than {baseline}: {fix}", baseline=baseline, fix=fix)
    if won:
        advice = Message(
            "The error is {gain:.0%} below that of {baseline}.",
            gain=1 - rmse / baseline_rmse,
            baseline=baseline,
        )
    return Check.of(title, won, advice, model.on_scale(evidence), figures)


@check
def beats_mean(model: Candidate) -> Check | None:
    """A drifting target can beat the mean of its past and still not be followed, so its own counts too."""
    if model.problem.step:
        return None
    y, splits = model.steps[-1].variation, model.problem.splits
    baseline_rmse = float(y.std())
    if model.problem.dataset.ordered:
        misses = np.concatenate([y[test] - y[train].mean() for train, test in splits])
        baseline_rmse = min(rms(misses), float(model.tested()[0].std()) or np.inf)
    title, baseline = Message("Against the mean"), Message("guessing the mean")
    fix = Message("do not rely on it, and look for inputs that are missing or add rows.")
    use = Message(
        "For {cases}, it does no better than guessing the mean.", cases=model.problem.dataset.new_cases
    )
    found = _against_baseline(
        model, title, baseline, fix, model.result.judged.rmse, baseline_rmse, LEAST_GAIN_OVER_MEAN
    )
    if (
        (with_lab := lab_values(model))
        and with_lab.status == "pass"
        and with_lab.figures["rmse"] < (1 - _GAIN_WITH_LAB) * baseline_rmse
    ):
        return found.limiting("care", Message("It is of use only while it is given the earlier lab values."))
    return found.limiting("unreliable", use)


@check
def beats_persistence(model: Candidate) -> Check | None:
    if not model.problem.step:
        return None
    title, baseline = Message("Against persistence"), Message("repeating the last value")
    fix = Message("over all steps, it has found nothing to forecast from.")
    use = Message("It does no better than repeating the last value.")
    found = _against_baseline(
        model, title, baseline, fix, model.pooled_rmse(model.name), model.pooled_rmse(PERSISTENCE), CLEAR_GAIN
    )
    return found.limiting("unreliable", use)


@check
def beats_seasonal(model: Candidate) -> Check | None:
    """Where there is a cycle, to beat persistence proves nothing."""
    if SEASONAL not in model.steps[-1].results:
        return None
    title, baseline = Message("Against the last cycle"), Message("repeating the last cycle")
    fix = Message("over all steps, it adds nothing to the cycle.")
    use = Message("It does no better than repeating the last cycle.")
    found = _against_baseline(
        model, title, baseline, fix, model.pooled_rmse(model.name), model.pooled_rmse(SEASONAL), CLEAR_GAIN
    )
    return found.limiting("care", use)


@check
def questions(model: Candidate) -> Check | None:
    """The verdict is that of the worse answer, since the assumed one is a guess."""
    if not model.questions:
        return None
    evidence = Message("{count} not answered", count=len(model.questions))
    advice = Message("These figures rest on answers that were only assumed. Give yours, and fit again.")
    found = Check(Message("Open questions"), "fail", advice, evidence, {"count": len(model.questions)})
    if any(model.problem.dataset.schema.target in each.unpredictable for each in model.questions):
        use = Message("Under one answer to an open question, it would do no better than guessing the mean.")
        return found.limiting("unreliable", use)
    return found.limiting("care", Message("How well it predicts depends on the answer to an open question."))


@check
def lab_values(model: Candidate) -> Check | None:
    if not model.result.corrected:
        return None
    own, last = model.result.corrected
    fix = Message("at the next lab sample, the inputs have added nothing to it.")
    return _against_baseline(
        model,
        Message("With lab values"),
        Message("repeating the last lab value"),
        fix,
        own.rmse,
        last.rmse,
        CLEAR_GAIN,
    )


@check
def holdout(model: Candidate) -> Check | None:
    """Fails when the rows set aside leave the interval far too often for chance. The worst step counts."""
    result = min((step.results[model.name] for step in model.steps), key=lambda each: each.holdout_coverage)
    if not result.holdout_scores:
        return None
    rows, inside = len(result.holdout), round(result.holdout_coverage * len(result.holdout))
    rmse, expected = result.holdout_scores.rmse, result.scores.rmse
    figures = {"rmse": rmse, "expected": expected, "inside": inside, "rows": rows}
    evidence = Message(
        "RMSE {rmse} against the expected {expected}, and the 90% interval covered {inside:,} of {rows:,} "
        "rows",
        **_rounded(figures, model.problem.dataset.schema.targets[0].shown),
    )
    # A forecast's interval adapts to larger errors, which would hide them.
    is_wild = bool(model.problem.step) and rows >= _FEWEST_ROWS and rmse > _WILD * expected
    is_short = inside < _LEAST_HOLDOUT_COVERAGE * rows and bdtr(inside, rows, LEVEL) < _HOLDOUT_SIGNIFICANCE
    grade: Grade = "unreliable" if 2 * inside < rows or is_wild else "care"
    return holdout_check(model, not (is_short or is_wild), evidence, figures, grade)


@check
def knowledge(model: Candidate) -> Check | None:
    """Measuring errors may pass a bound or bend a curve, so only what the noise cannot explain counts."""
    data, title = model.problem.dataset, Message("Stated knowledge")
    if not (data.schema.targets[0].bounds or model.result.reversals):
        return None
    noise = min(result.scores.rmse for result in model.steps[-1].results.values())
    excess = np.abs(data.y - data.y.clip(*data.bounds))
    beyond = data.rows[excess > max(3 * min(noise, 0.1 * data.y.std()), NEGLIGIBLE * data.y.std())]
    by_noise = noise * max(_REVERSAL_IN_ERRORS, _REVERSAL_IN_STANDARD_ERRORS / len(data.y) ** 0.5)
    limit = max(by_noise, 0.1 * data.y.std())
    against = [name for name, size in model.result.reversals.items() if size > limit]
    figures = {"reversals": model.result.reversals, "limit": limit, "rows_beyond_bounds": beyond}
    evidence, advice = Message("no conflict found"), Message("The data agrees with what you stated.")
    if against:
        evidence = Message("the data moves the other way along {names}", names=against)
        advice = Message("Check {setting.rises} and {setting.falls}, or leave them out.")
    elif len(beyond):
        evidence = Message("rows lie well beyond the bounds: {rows}", rows=some(beyond, 10))
        advice = Message("Check those rows, and {setting.bounds}.")
    found = Check.of(title, not (against or len(beyond)), advice, evidence, figures)
    return found.limiting("care", Message("The data contradicts what was stated about the response."))


@check
def directions(model: Candidate) -> Check | None:
    if not (names := list(model.result.reversals)):
        return None
    evidence = Message("{name} never reverses along {names}", name=model.name, names=names)
    advice = Message("The model is built to obey them, so nothing is needed.")
    if not (obeys := model.result.obeys_directions):
        evidence = Message(
            "{name} cannot be made to obey the direction stated for {names}", name=model.name, names=names
        )
        advice = Message("{setting.models:auto} obeys them.")
    found = Check.of(Message("Stated directions"), obeys, advice, evidence, {})
    return found.limiting("care", Message("It may move against the stated directions."))


@check
def explains(model: Candidate) -> Check:
    shares = [step.results[model.name].judged.r2 for step in model.steps]
    evidence = Message("R² is {r2}", r2=fixed(r2 := float(np.mean(shares)), ".2f"))
    if model.problem.dataset.is_designed:  # whose report has other kinds of R²
        figures = {"rmse": model.result.judged.rmse, "spread": float(model.steps[-1].variation.std())}
        evidence = Message(
            "RMSE {rmse}, where the response has a standard deviation of {spread}",
            **_rounded(figures, model.shown),
        )
    advice = Message("The inputs explain most of the variation.")
    if not (enough := r2 >= LEAST_EXPLAINED):
        advice = Message(
            "Most of the variation is unexplained: look for inputs that are missing, or add rows."
        )
    use = Message(
        "It shows broad trends, but explains under half of the variation for {cases}. That is too little to "
        "predict a single result.",
        cases=model.problem.dataset.new_cases,
    )
    found = Check.of(Message("Variation explained"), enough, advice, model.on_scale(evidence), {"r2": r2})
    least = 1 - (1 - LEAST_GAIN_OVER_MEAN) ** 2
    if not model.problem.step or r2 >= least:  # a table has its own check against the mean
        return found.limiting("care", use)
    if max(shares) < least:
        return found.limiting(
            "unreliable", Message("At every step, it does no better than guessing the mean.")
        )
    use = Message(
        "Its first steps are of some use. Over all steps, it does no better than guessing the mean."
    )
    return found.limiting("care", use)


@check
def law(model: Candidate) -> Check | None:
    """A flexible model that predicts clearly better has found something that the formula lacks."""
    step, own = model.steps[-1], model.result
    if not own.description.law:
        return None
    title, flexible = Message("The formula against auto"), step.results.get("auto")
    use = Message(
        "It follows the data only roughly, so do not trust its parameters, or use it beyond the data."
    )
    if own.description.law.is_patterned:
        advice = Message(
            "Try another formula, or add a learned correction with {setting.models:formula-plus}."
        )
        evidence = Message("its residuals follow a curve")
        return Check(Message("The formula"), "fail", advice, evidence).limiting("care", use)
    if not flexible:
        advice = Message("Add auto to the models, to test whether the formula misses something.")
        return Check(title, "not-applicable", advice)
    rmse, other = (float(each.judged_rmses.mean()) for each in (own, flexible))
    figures = {"rmse": rmse, "baseline_rmse": other, "p_value": step.p_values([flexible, own])[1]}
    evidence = model.on_scale(
        Message("RMSE {rmse} against {baseline_rmse}", **_rounded(figures, model.shown))
    )
    settings = len(np.unique(model.problem.dataset.X, axis=0))
    advice = Message(
        "auto does not predict clearly better, so these rows show nothing that the formula misses."
    )
    if misses := other < rmse and figures["p_value"] <= SIGNIFICANCE:
        advice = Message(
            "auto predicts clearly better, so the formula misses something. Try another, or add a learned "
            "correction with {setting.models:formula-plus}."
        )
    elif settings < own.description.law.rank + _SPARE_SETTINGS:
        advice = Message(
            "With only {count} different settings, it could not be tested whether the formula is right. Its "
            "intervals assume that it is.",
            count=settings,
        )
        return Check(title, "fail", advice, evidence, figures)
    return Check.of(title, not misses, advice, evidence, figures).limiting("care", use)


@check
def curvature(model: Candidate) -> Check | None:
    predictor, names = model.result.predictor, model.problem.dataset.schema.names
    if not (predictor and (diagonals := predictor.region.diagonals)):
        return None
    owners = [names[at] for at in predictor.encoder.source[diagonals.columns]]
    evidence = Message(
        "the centre runs lie off the plane of the corners, which any of {names} could cause", names=owners
    )
    advice = Message("Add the axial runs, which move one factor at a time. {setting.explore} proposes them.")
    use = Message(
        "It is valid only between the centre and the corners, since the runs cannot tell which factor "
        "causes the curvature."
    )
    return Check(Message("Curvature"), "fail", advice, evidence, {"factors": owners}).limiting("care", use)


@check
def exact_results(model: Candidate) -> Check | None:
    """A category's effect continues no trend. If all its results are limits, nothing says how large it is."""
    data = model.problem.dataset
    if not data.limit_sides.any():
        return None
    names = [
        f"{column.name} = {column.categories[int(code)]}"
        for column, codes in zip(data.schema.inputs, data.X.T, strict=True)
        if column.categories
        for code in np.setdiff1d(codes[codes >= 0], codes[data.limit_sides == 0])
    ]
    if not names:
        return None
    evidence = Message("every result is only a limit where {names}", names=some(names, 5))
    advice = Message(
        "Test those until some give an exact result. The truth may lie far beyond their intervals."
    )
    use = Message(
        "Where {names}, it can tell only that the result lies beyond the limit.", names=some(names, 5)
    )
    return Check(Message("Exact results"), "fail", advice, evidence, {"categories": names}).limiting(
        "care", use
    )


@check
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


@check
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
        "MAE {mae} on {rows} rows, against the usual {usual_mae}", **_rounded(figures, model.shown)
    )
    advice = Message("Errors are larger on the latest rows: the process may be drifting, so refit often.")
    if steady := ratio <= _MOST_LATE_ERROR:
        advice = Message("The model is about as accurate on the latest rows, so nothing is needed.")
    use = Message("It followed the earlier rows better than the latest, so expect larger errors from now on.")
    return Check.of(title, steady, advice, model.on_scale(evidence), figures).limiting("care", use)


@check
def residuals(model: Candidate) -> Check:
    """Errors further than one step ahead overlap, so this uses the first step."""
    title, (_, errors) = Message("Residuals"), model.tested(0)
    if not model.problem.dataset.ordered:
        advice = Message("The rows have no order. For a log, give {setting.time} or {setting.ordered}.")
        return Check(title, "not-applicable", advice)
    if len(errors) < _FEWEST_ROWS:
        return Check(title, "not-applicable", _TOO_FEW_ROWS)
    figures = ljung_box(errors)
    p = "p\xa0<\xa00.001" if figures["p_value"] < 0.001 else f"p\xa0=\xa0{figures['p_value']:.3f}"
    evidence = Message("Ljung-Box Q = {statistic} at lag {lags}, {p}", **_rounded(figures), p=p)
    if independent := figures["p_value"] > SIGNIFICANCE:
        advice = Message("The errors show no pattern over time, so nothing is needed.")
    elif model.result.corrected:
        advice = Message(
            "The residuals are autocorrelated. Give the model the earlier lab values, which correct for that."
        )
    elif model.problem.step:
        advice = Message(
            "The one-step residuals are autocorrelated, so the process is changing or an input is missing. "
            "Refit often."
        )
    else:
        advice = Message(
            "The residuals are autocorrelated, so earlier rows would help. A forecast with "
            "{setting.horizon:0} uses them."
        )
    return Check.of(title, independent, advice, evidence, figures)


@check
def folds(model: Candidate) -> Check:
    """A fold with only an exact row or two is no sample. Single rows are for the check of outliers."""
    title, (actual, _) = Message("Agreement of folds"), model.tested()
    is_exact = model.problem.dataset.limit_sides == 0
    counts = np.array([is_exact[test].sum() for _, test in model.problem.splits])
    if len(errors := model.steps[-1].fold_errors(model.name)[counts >= _FEWEST_IN_FOLD]) < 2:
        return Check(title, "not-applicable", _TOO_FEW_ROWS)
    disagree, figures = fold_spread(errors, actual)
    evidence = Message("RMSE from {best} to {worst}", **_rounded(figures, model.shown))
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


@check
def outliers(model: Candidate) -> Check:
    title, step = Message("Outliers"), model.steps[0]
    data, result = step.problem.dataset, step.results[model.name]
    if sum(len(each.rows) for each in result.tested) < _FEWEST_ROWS:
        return Check(title, "not-applicable", _TOO_FEW_ROWS)
    found, limit = outlying_rows(surprises(data, result.tested), result.errors, step.actual)
    figures: dict[str, Any] = {"count": len(found), "limit": limit}
    for key, values in {"rows": data.rows, "actual": data.y, "predicted": result.predicted}.items():
        figures[key] = values[found[:100]].tolist()
    evidence = Message("{count} beyond {limit} standard deviations", **_rounded(figures))
    advice = Message("No row stands out from the rest, so nothing is needed.")
    if len(found):
        advice = Message(
            "These rows of the file are far from their predictions, so check them for typing or measuring "
            "errors: {rows}.",
            rows=some(data.rows[found], 10),
        )
    return Check.of(title, not len(found), advice, evidence, figures)


@check
def sensitivity(model: Candidate) -> Check | None:
    """The status rests on the measures without a zero, so it is the same in kelvin and in degrees Celsius."""
    if model.result.description.law:  # its steepness is the user's own
        return None
    found, flat = model.influences, sum(each.importance for each in model.influences) < _FLAT
    if steep := [each.name for each in found if (each.steepness or 0) > _STEEP]:
        advice = Message(
            "A change of 5% of the range of {names} moves the prediction by over half the target's standard "
            "deviation. Control and measure that input closely. If the effect is not physical, suspect "
            "overfitting.",
            names=steep[:5],
        )
    elif flat:
        advice = Message("The prediction hardly responds to any input: look for inputs that are missing.")
    elif large := [each.name for each in found if (each.relative_change or 0) > _STEEP]:
        advice = Message(
            "The response is steady within the data, but 5% of the value of {names} changes the prediction "
            "by over 50%, so measure it more closely than that.",
            names=large[:5],
        )
    else:
        advice = Message("The response is steady, and depends most on {name}.", name=found[0].name)
    steepest, figures = max(each.steepness or 0 for each in found), {"inputs": list(map(asdict, found))}
    evidence = Message("Steepness up to {steepness:.2f}", steepness=steepest)
    return Check.of(Message("Sensitivity"), not (steep or flat), advice, evidence, figures)


@check
def beats_ridge(model: Candidate) -> Check:
    title, baseline = Message("Against a linear model"), Message("a linear model")
    if model.name == LINEAR:
        return Check(title, "not-applicable", Message("This model is the linear one."))
    fix = Message("{setting.models:ridge} is simpler, and does at least as well.")
    return _against_baseline(
        model, title, baseline, fix, model.pooled_rmse(model.name), model.pooled_rmse(LINEAR), CLEAR_GAIN
    )
