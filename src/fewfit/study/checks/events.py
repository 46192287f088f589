"""The checks of a predicted chance."""

import numpy as np
from scipy.special import chdtrc
from sklearn.linear_model import LogisticRegression

from fewfit._utils.formatting import number
from fewfit.estimators.catalog import LINEAR
from fewfit.messages import Message
from fewfit.models.uncertainty.scale import LOG_ODDS
from fewfit.study.chance_scores import ChanceScores, base_rate, residuals
from fewfit.study.judging import Candidate, Check, holdout_check

# These define what the verdict's words mean. They are choices, which the manual states.
LEAST_EXPLAINED, _LEAST_GAIN = 0.05, 4.0  # of the base rate's deviance: a share, and in all rows together
_FEWEST_EVENTS = 10
_MOST_MISCALIBRATED, _SIGNIFICANCE = 0.05, 0.01  # a mean difference of chances, and its p-value
_OF_THE_RARER = 0.25  # the same difference, over the share of the rarer kind
_MOST_HOLDOUT_DEVIANCE, _BY_CHANCE = 1.5, 3.0  # over the expected, and in standard errors
_CLEAR_GAIN = 0.02  # of a baseline's deviance: a smaller gain is a tie


def _deviances(own: float, other: float) -> tuple[Message, dict[str, float]]:
    """Give a check's evidence and its figures."""
    evidence = Message("deviance {own} against {other}", own=number(own, 3), other=number(other, 3))
    return evidence, {"deviance": own, "baseline_deviance": other}


def beats_mean(model: Candidate) -> Check:
    data = model.problem.dataset.take(model.problem.scored_rows)
    own, base = (
        model.result.scores.rmse**2,
        ChanceScores.of(data, np.full(len(data.y), base_rate(data))).deviance,
    )
    advice = Message("The inputs tell where the chance is higher.")
    if not (won := base - own > max(LEAST_EXPLAINED * base, _LEAST_GAIN * max(own, 1) / len(data.y))):
        advice = Message("The model is no better than the base rate: look for missing inputs, or add rows.")
    use = Message("It does no better than to give every row the base rate, {rate:.0%}.", rate=base_rate(data))
    # That runs fail for no known reason says nothing against the values of those that work.
    found = Check.of(Message("Against the base rate"), won, advice, *_deviances(own, base))
    return found.limiting("care" if data.schema.targets[0].is_failure else "unreliable", use)


def holdout(model: Candidate) -> Check | None:
    if not (scores := model.result.holdout_scores):
        return None
    own, squares = scores.rmse**2, model.tested()[1] ** 2
    by_chance = _BY_CHANCE * squares.std() * np.sqrt(1 / len(model.result.holdout) + 1 / len(squares))
    passed = own <= max(_MOST_HOLDOUT_DEVIANCE * squares.mean(), squares.mean() + by_chance)
    return holdout_check(model, passed, *_deviances(own, float(squares.mean())), "care")


def events(model: Candidate) -> Check:
    data = model.problem.dataset
    counts = [round(float(data.trial_counts @ each)) for each in (data.y, 1 - data.y)]
    evidence = Message("{events:,} events, and {others:,} others", events=counts[0], others=counts[1])
    advice = Message("There are enough of both kinds.")
    if not (enough := min(counts) >= _FEWEST_EVENTS):
        advice = Message(
            "Add runs near the edge, until there are {least} of each kind.", least=_FEWEST_EVENTS
        )
    use = Message("There are too few events, so its chances are rough. Read their intervals.")
    figures = dict(zip(("events", "others"), counts, strict=True))
    return Check.of(Message("Number of events"), enough, advice, evidence, figures).limiting("care", use)


def calibration(model: Candidate) -> Check:
    """Cox's (1958) test: would another slope and level of the log odds fit the tested rows clearly better?"""
    kept = model.problem.scored_rows
    data, chances = model.problem.dataset.take(kept), model.result.predicted[kept]
    odds, weights = (
        LOG_ODDS.apply(chances)[:, None],
        np.r_[data.y, 1 - data.y] * np.tile(data.trial_counts, 2),
    )
    line = LogisticRegression().fit(np.r_[odds, odds], np.repeat([1, 0], len(odds)), weights + 1e-9)
    better = line.predict_proba(odds)[:, 1]
    before, after = (residuals(data, each) ** 2 for each in (chances, better))
    p = float(chdtrc(2, max(np.sum(before - after), 0) / max(after.mean(), 1)))
    gap = float(np.abs(better - chances).mean())
    advice = Message("Events happened about as often as it said.")
    if not (
        passed := gap <= min(_MOST_MISCALIBRATED, _OF_THE_RARER * min(rate := base_rate(data), 1 - rate))
        or p > _SIGNIFICANCE
    ):
        advice = Message("Events did not happen as often as it said. See the calibration plot, and try auto.")
    evidence = Message("a correction would move the chances by {gap:.1%} on average", gap=gap)
    use = Message("It can rank settings, but its chances are not to be taken at their word.")
    found = Check.of(Message("Calibration"), passed, advice, evidence, {"gap": gap, "p_value": p})
    return found.limiting("care", use)


def beats_ridge(model: Candidate) -> Check:
    title = Message("Against logistic regression")
    if model.name == LINEAR:
        return Check(title, "not-applicable", Message("This model is the linear one."))
    own, other = (model.pooled_rmse(name) ** 2 for name in (model.name, LINEAR))
    advice = Message("It follows something that a straight edge cannot.")
    if not (won := own < (1 - _CLEAR_GAIN) * other):
        advice = Message("{setting.models:ridge} is simpler, and does at least as well.")
    return Check.of(title, won, advice, *_deviances(own, other))
