"""What a confirmation run at a searched setting may give.

A model's interval covers ordinary rows. A search goes to the edge of the data, where errors are larger.
Among many settings it also picks one that the model overrates, which is the winner's curse, or optimism.
Both grow with the setting's leverage h, which is large where few rows must determine many slopes.
With h₀ the leverage of a usual new row:

    widening = sqrt((1 + h) / (1 + h₀)),   optimism = share · sqrt((inputs − 1)·h / (1 + h₀))

The optimism is in standard deviations of the setting's own error.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.models.model import Model
from fewfit.models.predictor import Predictor
from fewfit.models.tolerances import Tolerances
from fewfit.models.uncertainty.copula import Copula, copula_correlation
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.optimizer.goal import Goal, Spec
from fewfit.optimizer.runs import Runs

# Tuned: benchmarks/optimism.py --constants varies these. benchmarks/passing.py tests them on events.
_GOAL_SHARE = 0.2  # of the optimism, for a response that the search follows
_SPEC_SHARE = 0.7  # for a response under a spec, while other goals push every input that seems not to matter
_LEVERAGE_PENALTY = 5.0  # the ridge penalty on the slopes, in rows
_SQUARE_WEIGHT = 0.4  # the size of an input's square, beside the input


class Confirmation:
    def __init__(
        self, model: Model, runs: Runs, goals: Sequence[Goal], specs: Sequence[Spec], tolerances: Tolerances
    ) -> None:
        self._tolerances = tolerances
        self._predictors, self._specs = [response.predictor for response in model.responses], specs
        self._leverages = [_Leverage(each.predictor, each.observed.X) for each in model.responses]
        self._shares = [
            {sign: _share(at, sign, goals, specs) for sign in (1, -1)} for at in range(len(model.responses))
        ]
        responses, signs = [spec.response for spec in specs], [spec.sign for spec in specs]
        correlation = copula_correlation(runs.errors)[np.ix_(responses, responses)]
        self._copula = Copula(correlation * np.outer(signs, signs))

    def _distributions(self, response: int, X: Array) -> dict[int, Distribution]:
        """Give a distribution for the hope of a high value (1), and one for the hope of a low value (−1)."""
        predictor = self._predictors[response]
        widening, exposure = self._leverages[response](Z := predictor.encoder.transform(X))
        found = predictor.errors.around(Z, predictor.point(X)).within(predictor.bounds)
        found = replace(found, swing=predictor.swing(X))  # of a new block
        if found.scale.odds:  # its spread is already that of the model's own error
            widening = np.ones(len(X))
        shifted = {
            sign: found.shifted(-sign * share * exposure) for sign, share in self._shares[response].items()
        }
        return {sign: each.moved(each.prediction, widening) for sign, each in shifted.items()}

    def interval(self, response: int, X: Array, level: float) -> Array:
        """The lower ends, and the upper ends."""
        found = self._distributions(response, X)
        return np.array([found[1].interval(level)[0], found[-1].interval(level)[1]])

    def chances(self, X: Array) -> Array:
        """Give each row's chance of meeting each spec by itself, while the inputs stray."""
        alone = ((partial(self._predict, [spec]), partial(_judge, [spec])) for spec in self._specs)
        return np.column_stack([self._tolerances.chance(*each, X) for each in alone])

    def chance(self, X: Array) -> Array:
        """The chance of meeting all specs together, while the inputs stray."""
        predict, judge = partial(self._predict, self._specs), partial(_judge, self._specs)
        return self._tolerances.chance(predict, judge, X, self._join)

    def least_likely(self, X: Array, count: int) -> Array:
        """Pick the settings that seem to have the lowest chance, where it is slow to find it for all."""
        if not self._tolerances or len(X) <= count:
            return X

        def exact(rows: Array) -> Array:
            return self._join(_judge(self._specs, self._predict(self._specs, rows), rows))

        return X[np.argsort(self._tolerances.rough_mean(exact, X), kind="stable")[:count]]

    def _predict(self, specs: Sequence[Spec], X: Array) -> list[Distribution]:
        found = {at: self._distributions(at, X) for at in {spec.response for spec in specs}}
        return [found[spec.response][spec.sign] for spec in specs]

    def _join(self, chances: Array) -> Array:
        # The copula's few points miss the far tail of a second limit, and the search would drift toward it.
        return np.minimum(self._copula.chance_of_all(chances), chances.min(axis=1))


def _judge(specs: Sequence[Spec], found: list[Distribution], X: Array) -> Array:
    chances = []
    for spec, own in zip(specs, found, strict=True):
        limit = np.nextafter(spec.threshold(X), -spec.sign * np.inf)  # a value on the limit meets it
        chances.append(own.chance_over(limit) if spec.sign > 0 else own.chance_under(limit))
    return np.column_stack(chances)


def _share(response: int, sign: int, goals: Sequence[Goal], specs: Sequence[Spec]) -> float:
    """The share of the optimism that applies to a response's high values (sign 1), or its low ones (−1)."""
    is_sought = [goal.match is None and sign * goal.sign * goal.responses[response] > 0 for goal in goals]
    sides = {spec.sign for spec in specs if spec.response == response}
    # Between two limits, the search gains from an error either way, so each side gets less.
    if sign in sides and not all(is_sought):
        return _SPEC_SHARE if len(sides) == 1 else _GOAL_SHARE
    return _GOAL_SHARE if any(is_sought) or sides == {sign} else 0.0


class _Leverage:
    """h = φ·(ΦᵀΦ + penalty)⁻¹·φ, where φ holds each input and its square.

    This is the leverage of a ridge regression. No response is fitted, so it needs no solver.
    """

    def __init__(self, predictor: Predictor, X: Array) -> None:
        self._region, self._inputs = predictor.region, X.shape[1]
        Z = predictor.encoder.transform(X)
        terms = self._terms(Z)
        self._means = terms.mean(axis=0)
        _, singular, self._directions = np.linalg.svd(terms - self._means, full_matrices=False)
        self._shrinkage = singular**2 / (singular**2 + _LEVERAGE_PENALTY)
        # A training row would have the leverage h / (1 − h) if it were left out.
        own = self._of(Z)
        self._usual = float(np.median(own / np.maximum(1 - own, 1e-6)))

    def _terms(self, Z: Array) -> Array:
        u = self._region.scaled(Z)
        return np.c_[u, _SQUARE_WEIGHT * u**2]

    def _of(self, Z: Array) -> Array:
        terms = self._terms(Z) - self._means
        explained = (terms @ self._directions.T) ** 2 @ self._shrinkage
        return np.maximum((terms**2).sum(axis=1) - explained, 0) / _LEVERAGE_PENALTY

    def __call__(self, Z: Array) -> tuple[Array, Array]:
        """The widening, and the square root in the optimism."""
        h = self._of(Z)
        widening = np.sqrt(np.maximum((1 + h) / (1 + self._usual), 1))
        return widening, np.sqrt((self._inputs - 1) * h / (1 + self._usual))
