"""The checks that only a forecast has, or that it has in a form of its own."""

from fewfit.estimators.catalog import PERSISTENCE, SEASONAL
from fewfit.messages import Message
from fewfit.study.checks import accuracy, errors
from fewfit.study.checks.accuracy import CLEAR_GAIN, against_baseline
from fewfit.study.judging import Candidate, Check, holdout_check
from fewfit.study.scores import LEAST_GAIN_OVER_MEAN

_WILD = 3.0  # times the expected error: a choice, which the manual states


def beats_persistence(model: Candidate) -> Check:
    title, baseline = Message("Against persistence"), Message("repeating the last value")
    fix = Message("over all steps, it has found nothing to forecast from.")
    use = Message("It does no better than repeating the last value.")
    found = against_baseline(
        model, title, baseline, fix, model.pooled_rmse(model.name), model.pooled_rmse(PERSISTENCE), CLEAR_GAIN
    )
    return found.limiting("unreliable", use)


def beats_seasonal(model: Candidate) -> Check | None:
    """Where there is a cycle, to beat persistence proves nothing."""
    if SEASONAL not in model.steps[-1].results:
        return None
    title, baseline = Message("Against the last cycle"), Message("repeating the last cycle")
    fix = Message("over all steps, it adds nothing to the cycle.")
    use = Message("It does no better than repeating the last cycle.")
    found = against_baseline(
        model, title, baseline, fix, model.pooled_rmse(model.name), model.pooled_rmse(SEASONAL), CLEAR_GAIN
    )
    return found.limiting("care", use)


def holdout(model: Candidate) -> Check | None:
    """A forecast's interval adapts to larger errors, which would hide them."""
    if not (found := errors.holdout(model)):
        return None
    figures = found.figures
    if figures["rows"] >= errors.FEWEST_ROWS and figures["rmse"] > _WILD * figures["expected"]:
        return holdout_check(model, False, found.evidence, figures, "unreliable")
    return found


def explains(model: Candidate) -> Check:
    """It also stands for the check against the mean, which a forecast lacks."""
    found, least = accuracy.explains(model), 1 - (1 - LEAST_GAIN_OVER_MEAN) ** 2
    if found.figures["r2"] >= least:
        return found
    if max(step.results[model.name].judged.r2 for step in model.steps) < least:
        return found.limiting(
            "unreliable", Message("At every step, it does no better than guessing the mean.")
        )
    use = Message(
        "Its first steps are of some use. Over all steps, it does no better than guessing the mean."
    )
    return found.limiting("care", use)


def residuals(model: Candidate) -> Check:
    advice = Message(
        "The one-step residuals are autocorrelated, so the process is changing or an input is missing. "
        "Refit often."
    )
    return errors.residuals(model).advising(advice)
