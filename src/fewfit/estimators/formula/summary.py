"""All that is reported of a fitted law, as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fewfit._utils.formatting import number, some
from fewfit.estimators.formula.fitted import FittedLaw
from fewfit.estimators.formula.named import law_called
from fewfit.messages import Message

# These are choices. Two parameters cannot be told apart if they correlate so closely, and neither is known.
_CORRELATED, _UNKNOWN = 0.99, 0.5  # the second is a standard error over the value
_SAME_ERRORS = 0.2  # a relative difference
_DIGITS = 10  # enough even where parameters nearly cancel
_MOST_EQUATIONS = 12  # one for each level

PATTERN = Message(
    "The residuals follow a curve, so the formula misses something. Do not trust its parameters."
)


@dataclass(frozen=True)
class Parameter:
    name: str
    value: float
    std_error: float = np.nan  # NaN if it is fixed, and infinite if the rows do not determine it
    lower: float = np.nan  # of the 95% confidence interval
    upper: float = np.nan


@dataclass(frozen=True)
class LawSummary:
    formula: str
    source: str  # of a named law
    inputs: list[str]
    equations: dict[str, str]  # with its numbers; by level, if any parameter has levels
    parameters: list[Parameter]  # the fixed ones last
    correlations: list[list[float]]  # of the others
    residual_sd: float  # of the left side, and in stated deviations if there are any
    rank: int  # the parameters that the rows determine
    dof: int
    aicc: float
    is_patterned: bool  # whether its residuals follow a curve
    remarks: list[Message]

    @classmethod
    def of(cls, fit: FittedLaw) -> "LawSummary":
        law, found, target = fit.law, fit.estimates, fit.data.schema.target
        figures = np.c_[found.best.parameters, fit.usual.errors, found.intervals].tolist()
        parameters = [Parameter(each.name, *own) for each, own in zip(fit.unknowns, figures, strict=True)]
        count, rows = found.rank + 1, len(fit.data.y)
        return cls(
            law.text(target),
            law_called(law.name).source if law.name else "",
            law.inputs,
            _equations(fit),
            parameters + [Parameter(*each) for each in law.fixed.items()],
            found.correlations.tolist(),
            found.noise,
            found.rank,
            found.dof,
            fit.deviance + 2 * count * rows / (rows - count - 1) if rows > count + 1 else np.nan,
            is_patterned := fit.is_patterned,
            [*[PATTERN] * is_patterned, *_on_parameters(fit, parameters), *_on_errors(fit)],
        )


def _equations(fit: FittedLaw) -> dict[str, str]:
    law, pairs = fit.law, list(zip(fit.unknowns, fit.optima[0].parameters.tolist(), strict=True))
    levels = list(dict.fromkeys(each.level for each in fit.unknowns if each.level is not None))
    if len(set(law.categories.values())) > 1 or len(levels) > _MOST_EQUATIONS:
        levels = []
    equations = {}
    for level in levels or [""]:
        values = {each.parameter: value for each, value in pairs if each.level in (None, level)}
        equations[level] = law.text(fit.data.schema.target, values | law.fixed, _DIGITS)
    return equations


def _on_parameters(fit: FittedLaw, parameters: list[Parameter]) -> Iterator[Message]:
    found, names = fit.estimates, np.array([each.name for each in parameters])
    values, errors, (lower, upper) = found.best.parameters, found.errors, found.intervals.T
    is_vague = errors > _UNKNOWN * np.abs(values)
    pairs = (
        (np.abs(found.correlations) > _CORRELATED)
        & is_vague
        & is_vague[:, None]
        & ~np.eye(len(names), dtype=bool)
    )
    is_tangled = pairs.any(axis=1) | (found.is_undetermined & (found.is_undetermined.sum() > 1))
    if is_tangled.any():
        yield Message(
            "The data cannot tell these parameters apart: {names}. Other values fit as well. Fix one of "
            "them, or measure over a wider range.",
            names=some(names[is_tangled].tolist(), 8),
        )
    if (is_open := np.isinf(upper - lower) & ~is_tangled).any():
        yield Message(
            "The data sets no limit to these parameters, on one side or both: {names}.",
            names=some(names[is_open].tolist(), 8),
        )
    near = 1e-3 * np.where(np.isfinite(errors), errors, 1e-3 * np.abs(values))
    if (is_at_bound := (values - fit.curve.low <= near) | (fit.curve.high - values <= near)).any():
        yield Message(
            "These parameters lie on a bound, so the bound and not the data sets them: {names}.",
            names=some(names[is_at_bound].tolist(), 8),
        )
    for other in fit.optima[1:]:
        is_outside = (other.parameters < lower) | (upper < other.parameters)
        is_mirrored = np.allclose(np.sort(np.abs(other.parameters)), np.sort(np.abs(values)), 1e-3, 0)
        if (
            is_outside.any()
            and not is_mirrored
            and other.deviance < found.best.deviance + found.deviance_allowed
        ):
            listed = (
                f"{name} = {number(value)}" for name, value in zip(names, other.parameters, strict=True)
            )
            yield Message(
                "Another optimum fits as well: {values}. Choose between them with a bound.",
                values=some(listed, 8),
            )
            return


def _on_errors(fit: FittedLaw) -> Iterator[Message]:
    found = fit.estimates
    if found.group_count:
        yield Message(
            "The standard errors allow for the differences between the {count} groups.",
            count=found.group_count,
        )
    elif fit.data.groups is not None and len(np.unique(fit.data.groups)) < len(fit.data.y):
        yield Message(
            "The groups are too few to show how far they differ, so the errors hold only for these groups."
        )
    if not np.allclose(found.errors, fit.usual.errors, _SAME_ERRORS, 0):
        yield Message(
            "The noise is uneven. The intervals allow for that, and the standard errors do not. For a better "
            "fit, change the left side, as in log(y) = …, or give {setting.sd}."
        )
    if fit.data.deviations is not None:
        yield Message(
            "The rows are weighted by their standard deviations, and the reduced χ² is {value}. The standard "
            "errors are scaled by its root.",
            value=number(found.noise**2, 3),
        )
