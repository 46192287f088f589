"""The checks of the inputs' effects: what was assumed or stated of them, and what the rows cannot show."""

from dataclasses import asdict

import numpy as np

from fewfit._utils.formatting import some
from fewfit.messages import Message
from fewfit.study.diagnostics import NEGLIGIBLE
from fewfit.study.judging import Candidate, Check

# These define what the verdict's words mean. They are choices, which the manual states.
_STEEP = 0.5  # the change, for 5% of an input, at which the published method warns
_FLAT = 0.05  # of the target's deviation
_REVERSAL_IN_ERRORS = 0.6  # in RMSEs: a smaller reversal is not worth acting on, however many rows show it

# Tuned: benchmarks/checks.py measures the false alarms and the power, and --constants varies it.
_REVERSAL_IN_STANDARD_ERRORS = 8.0  # how far a curve may move against its stated direction, in RMSE / √rows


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
