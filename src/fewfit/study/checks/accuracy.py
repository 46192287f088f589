"""The checks of whether a model predicts better than simpler ones, and well enough."""

import numpy as np

from fewfit._utils.formatting import fixed
from fewfit.estimators.catalog import LINEAR
from fewfit.messages import Message
from fewfit.study.judging import Candidate, Check, rounded
from fewfit.study.scores import LEAST_GAIN_OVER_MEAN, SIGNIFICANCE, rms

# These define what the verdict's words mean. They are choices, which the manual states.
CLEAR_GAIN = 0.01  # of a baseline's RMSE: a smaller gain is a tie
LEAST_EXPLAINED = 0.5  # R², under which most of the variation is unexplained
_SPARE_SETTINGS = 5  # beyond a formula's parameters, without which no flexible model can rival it


def against_baseline(
    model: Candidate,
    title: Message,
    baseline: Message,
    fix: Message,
    rmse: float,
    baseline_rmse: float,
    gain: float,
) -> Check:
    figures, won = {"rmse": rmse, "baseline_rmse": baseline_rmse}, rmse < (1 - gain) * baseline_rmse
    evidence = Message("RMSE {rmse} against {baseline_rmse}", **rounded(figures, model.shown))
    advice = Message("The model is no better than {baseline}: {fix}", baseline=baseline, fix=fix)
    if won:
        advice = Message(
            "The error is {gain:.0%} below that of {baseline}.",
            gain=1 - rmse / baseline_rmse,
            baseline=baseline,
        )
    return Check.of(title, won, advice, model.on_scale(evidence), figures)


def beats_mean(model: Candidate) -> Check:
    """A drifting target can beat the mean of its past and still not be followed, so its own counts too."""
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
    found = against_baseline(
        model, title, baseline, fix, model.result.judged.rmse, baseline_rmse, LEAST_GAIN_OVER_MEAN
    )
    return found.limiting("unreliable", use)


def explains(model: Candidate) -> Check:
    r2 = float(np.mean([step.results[model.name].judged.r2 for step in model.steps]))
    evidence = Message("R² is {r2}", r2=fixed(r2, ".2f"))
    if model.problem.dataset.is_designed:  # whose report has other kinds of R²
        figures = {"rmse": model.result.judged.rmse, "spread": float(model.steps[-1].variation.std())}
        evidence = Message(
            "RMSE {rmse}, where the response has a standard deviation of {spread}",
            **rounded(figures, model.shown),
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
    return found.limiting("care", use)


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
    evidence = model.on_scale(Message("RMSE {rmse} against {baseline_rmse}", **rounded(figures, model.shown)))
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


def beats_ridge(model: Candidate) -> Check:
    title, baseline = Message("Against a linear model"), Message("a linear model")
    if model.name == LINEAR:
        return Check(title, "not-applicable", Message("This model is the linear one."))
    fix = Message("{setting.models:ridge} is simpler, and does at least as well.")
    return against_baseline(
        model, title, baseline, fix, model.pooled_rmse(model.name), model.pooled_rmse(LINEAR), CLEAR_GAIN
    )
