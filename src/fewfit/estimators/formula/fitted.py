"""A law fitted to a table: from its names to a curve of numbered inputs and parameters, and back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import some
from fewfit.data import Dataset, Encoder
from fewfit.data.expressions.calculus import derivative, solved
from fewfit.data.expressions.tree import RESPONSE, Expression, computed, constant, leaf, node
from fewfit.data.structure import UNBOUNDED
from fewfit.estimators.formula.curve import Curve, Optimum
from fewfit.estimators.formula.estimates import Estimates
from fewfit.estimators.formula.law import Law
from fewfit.estimators.formula.residuals import has_pattern, uneven_noise
from fewfit.estimators.formula.search import optima
from fewfit.messages import InputError
from fewfit.models.formula import Formula, FormulaSpread
from fewfit.models.uncertainty.noise import PROPORTIONAL, noise_parts

MOST_PARAMETERS = 100  # a stated limit, with one for each level
_EVEN_NOISE = 0.5  # its lead in log likelihood. Tuned: benchmarks/laws.py measures the intervals.


class Unknown(NamedTuple):
    """One number to fit: a parameter, or its value at one level of a category."""

    parameter: str
    level: str | None = None

    @property
    def name(self) -> str:
        return self.parameter if self.level is None else f"{self.parameter}[{self.level}]"


def unknowns_of(law: Law, data: Dataset) -> list[Unknown]:
    found = []
    for name in (name for name in law.parameters if name not in law.fixed):
        if name in law.categories:
            at = data.schema.names.index(law.categories[name])
            codes = np.unique(data.X[data.X[:, at] >= 0, at])
            found += [Unknown(name, data.schema.inputs[at].categories[int(code)]) for code in codes]
        else:
            found.append(Unknown(name))
    return found


def usable_rows(law: Law, data: Dataset) -> Dataset:
    """A value that was filled in would bias the parameters."""
    return data.take(np.isnan(data.X[:, list(map(data.schema.names.index, law.inputs))]).sum(axis=1) == 0)


def check_fit(law: Law, data: Dataset) -> None:
    """Refuse a table from which the parameters and their errors cannot be had."""
    for column in data.schema.inputs:
        if column.categories and column.name in law.numbers:
            raise InputError(
                "“{name}” is a category, so the formula cannot compute with it. To give a parameter a value "
                "for each level, write it as {example}.",
                name=column.name,
                example=f"{law.parameters[0]}[{column.name}]",
            )
    data = usable_rows(law, data)
    count, exact = len(unknowns_of(law, data)), int(np.count_nonzero(data.limit_sides == 0))
    if not 0 < count <= MOST_PARAMETERS:
        raise InputError(
            "A formula may have 1 to {most} numbers to fit, and this has {count}.",
            most=MOST_PARAMETERS,
            count=count,
        )
    if exact <= count:
        raise InputError(
            "The formula has {count} numbers to fit, so it needs more exact results than the {rows} here. "
            "Add rows, or fix a parameter, as in a*x^b; b = 1.",
            count=count,
            rows=exact,
        )
    left = law.left.replaced("input", lambda name: leaf("input", data.schema.names.index(name)))
    if len(rows := data.rows[~np.isfinite(computed(left, data.X, response=data.y))]):
        raise InputError(
            "The left side of the formula cannot be computed for these rows: {rows}.", rows=some(rows, 8)
        )


@dataclass(frozen=True, eq=False)
class FittedLaw:
    law: Law
    data: Dataset  # the rows that it was fitted to
    unknowns: list[Unknown]
    curve: Curve
    optima: list[Optimum]  # the best first
    prediction: Expression  # of the result, or of its logarithm if `is_logged`
    slopes: Array  # of the left side, in each result
    is_logged: bool

    @classmethod
    def of(cls, law: Law, data: Dataset, encoder: Encoder, rng: np.random.Generator) -> "FittedLaw":
        data, left, right = usable_rows(law, data), law.left, law.right
        if left == RESPONSE and data.schema.targets[0].log:
            left, right = node("log", left), node("log", right)
        unknowns, is_logged = unknowns_of(law, data), law.is_logged or data.schema.targets[0].log
        left, right = (_numbered(side, law, unknowns, data, encoder) for side in (left, right))
        Z = encoder.transform(data.X)
        y, slopes = (computed(each, Z, response=data.y) for each in (left, derivative(left, RESPONSE)))
        slopes = np.where(np.isfinite(slopes) & (slopes != 0), slopes, np.median(slopes))
        weights = np.ones(len(y)) if data.deviations is None else 1 / np.abs(data.deviations * slopes)
        low, high = np.array([law.bounds.get(each.parameter, UNBOUNDED) for each in unknowns], float).T
        curve = Curve(right, Z, y, weights, data.limit_sides * np.sign(slopes).astype(np.intp), low, high)
        families: Indices = np.array([law.parameters.index(each.parameter) for each in unknowns])
        starts = np.array([law.starts.get(each.parameter, np.nan) for each in unknowns])
        prediction = solved(left, right)
        assert prediction
        if is_logged:
            prediction = right if left == node("log", RESPONSE) else node("log", prediction)
        return cls(
            law, data, unknowns, curve, optima(curve, families, starts, rng), prediction, slopes, is_logged
        )

    @property
    def results(self) -> Array:
        """The results, on the scale of the prediction."""
        return np.log(self.data.y) if self.is_logged else self.data.y

    @cached_property
    def formula(self) -> Formula:
        names = tuple(each.name for each in self.unknowns)
        return Formula(self.prediction, self.optima[0].parameters, float(self.results.mean()), names)

    @cached_property
    def usual(self) -> Estimates:
        """The estimates for even noise, whose standard errors are those of any other program."""
        return Estimates(self.curve, self.optima[0], self.data.groups)

    @cached_property
    def _fitted(self) -> Array:
        """The fitted values, in the target's units."""
        found = self.formula.predict(self.curve.X)
        return np.exp(found) if self.is_logged else found

    @cached_property
    def _uneven(self) -> tuple[float, float] | None:
        if self.curve.sides.any() or self.data.deviations is not None:
            return None
        # A left side such as 1/y is chosen to straighten a curve, and says nothing of the noise.
        lead = _EVEN_NOISE if self.is_logged or self.law.left == RESPONSE else -_EVEN_NOISE
        return uneven_noise(self.usual.basis, self.usual.residuals, self.slopes, self._fitted, lead)

    @cached_property
    def _noise(self) -> tuple[float, float]:
        """The constant and the proportional part of a new result's variance."""
        implied = self.usual.noise / self.curve.weights / np.abs(self.slopes)
        if self.is_logged:
            return float(np.mean((implied / self.data.y) ** 2)), 0.0
        if self._uneven or np.ptp(implied) < 1e-9 * implied.max():
            return self._uneven or (float(implied[0] ** 2), 0.0)
        return noise_parts(implied, self._fitted, np.array(PROPORTIONAL))

    @cached_property
    def estimates(self) -> Estimates:
        """The estimates that allow for uneven noise. Every interval is theirs."""
        if not self._uneven:
            return self.usual
        constant, proportional = self._uneven
        return replace(self.usual, variances=self.slopes**2 * (constant + proportional * self._fitted**2))

    @property
    def is_patterned(self) -> bool:
        """Whether its residuals follow a curve, so that the law must lack something."""
        found, is_exact = self.estimates, self.curve.sides == 0
        weights = np.ones(len(is_exact)) if found.variances is None else found.variances**-0.5
        fitted = self.formula.predict(self.curve.X)
        return found.noise > 1e-9 * float(np.abs(self.curve.y * self.curve.weights).max()) and has_pattern(
            *(each[is_exact] for each in (found.basis, found.residuals, weights, fitted))
        )

    @property
    def spread(self) -> FormulaSpread:
        directions, parameters = self.estimates.factor.T, self.formula.parameters
        # A step moves no parameter by more than a thousandth, unless it is then too short to show.
        relative = (np.abs(directions) / (np.abs(parameters) + 1e-300)).max(axis=1)
        shares = (1e-3 / relative.clip(1)).clip(1e-7)
        return FormulaSpread(self.formula, *self._noise, shares[:, None] * directions, 0.5 / shares)

    @property
    def deviance(self) -> float:
        """−2 log likelihood of the results in their own units, so that any left sides can be compared."""
        exact = self.curve.sides == 0
        scales = np.abs(self.curve.weights * self.slopes)[exact]
        return float(self.optima[0].deviance + np.sum(np.log(2 * np.pi) - 2 * np.log(scales)))


def _numbered(
    side: Expression, law: Law, unknowns: list[Unknown], data: Dataset, encoder: Encoder
) -> Expression:
    """Refer to the encoder's columns and to the unknowns by their positions."""
    names, fixed = data.schema.names, law.fixed

    def column(name: str) -> Expression:
        return leaf("input", int(np.flatnonzero(encoder.source == names.index(name))[0]))

    def parameter(name: str) -> Expression:
        if name in fixed:
            return constant(fixed[name])
        own = {
            each.level: leaf("parameter", at) for at, each in enumerate(unknowns) if each.parameter == name
        }
        if None in own:
            return own[None]
        source = names.index(law.categories[name])
        levels = data.schema.inputs[source].categories
        flags = {
            levels[encoder.category[at]]: leaf("input", int(at))
            for at in np.flatnonzero(encoder.source == source)
        }
        if len(own) == 1:
            return next(iter(own.values()))
        if levels[0] not in flags:  # one flag codes two levels
            flags[levels[0]] = node("subtract", 1, flags[levels[1]])
        mean = node("divide", _sum(list(own.values())), len(own))  # for a level that a fold lacks
        return _sum([node("multiply", own.get(level, mean), flag) for level, flag in flags.items()])

    return side.replaced("input", column).replaced("parameter", parameter)


def _sum(terms: list[Expression]) -> Expression:
    """Add them as a shallow tree."""
    half = len(terms) // 2
    return node("add", _sum(terms[:half]), _sum(terms[half:])) if half else terms[0]
