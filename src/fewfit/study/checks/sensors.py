"""The checks that only a soft sensor has, or that it has in a form of its own."""

from fewfit.messages import Message
from fewfit.study.checks import accuracy, errors
from fewfit.study.checks.accuracy import CLEAR_GAIN, against_baseline
from fewfit.study.judging import Candidate, Check

_GAIN_WITH_LAB = 0.3  # over the mean, which is what an R² of a half saves: 1 − √0.5


def beats_mean(model: Candidate) -> Check:
    found, with_lab = accuracy.beats_mean(model), lab_values(model)
    enough = (1 - _GAIN_WITH_LAB) * found.figures["baseline_rmse"]
    if with_lab.status == "pass" and with_lab.figures["rmse"] < enough:
        return found.limiting("care", Message("It is of use only while it is given the earlier lab values."))
    return found


def lab_values(model: Candidate) -> Check:
    assert model.result.corrected
    own, last = model.result.corrected
    fix = Message("at the next lab sample, the inputs have added nothing to it.")
    return against_baseline(
        model,
        Message("With lab values"),
        Message("repeating the last lab value"),
        fix,
        own.rmse,
        last.rmse,
        CLEAR_GAIN,
    )


def residuals(model: Candidate) -> Check:
    advice = Message(
        "The residuals are autocorrelated. Give the model the earlier lab values, which correct for that."
    )
    return errors.residuals(model).advising(advice)
