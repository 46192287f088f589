"""What a confirmation run at a searched setting may give.

A model's interval holds for ordinary rows. A search goes to the edge of the data, where errors are larger,
and among many settings it picks one at which the model errs on the hopeful side. Both grow with the
setting's leverage h, which is large where few rows must fix many slopes. With h₀ that of a usual new row:

    widening = sqrt((1 + h) / (1 + h₀)),   optimism = share · RMSE · sqrt((inputs − 1)·h / (1 + h₀))

The shares were set on simulated problems, as in benchmarks/optimism.py.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import qmc

from fewfit._utils.arrays import Array
from fewfit.models.model import Model
from fewfit.models.predictor import Predictor
from fewfit.optimizer.goal import Goal, Spec
from fewfit.optimizer.runs import Runs

_OWN_SHARE = 0.2  # of a response that the search follows
_HELD_SHARE = 0.7  # of one under a spec, while other goals push every input that seems not to matter
_PENALTY = 5.0  # on the slopes, in rows
_CURVE = 0.4  # the size of an input's square, beside the input
_POINTS = 64  # of the integral over the specs


class Confirmation:
    def __init__(self, model: Model, runs: Runs, goals: Sequence[Goal], specs: Sequence[Spec]) -> None:
        self._predictors, self._specs = [response.predictor for response in model.responses], specs
        self._leverages = [_Leverage(each.predictor, each.observed.X) for each in model.responses]
        self._shares = [
            {sign: _share(at, sign, goals, specs) for sign in (1, -1)} for at in range(len(model.responses))
        ]
        places, signs = [spec.response for spec in specs], [spec.sign for spec in specs]
        together = runs.correlation()[np.ix_(places, places)] * np.outer(signs, signs)
        self._factor = np.linalg.cholesky(0.99 * together + 0.01 * np.eye(len(specs)))
        self._uniform = qmc.Sobol(max(1, len(specs) - 1), rng=0).random(_POINTS)

    def _errors(self, response: int, X: Array) -> tuple[Array, Array, dict[int, Array]]:
        """The prediction, the scale of its error, and its optimism as a high value (1) or a low one (−1)."""
        predictor = self._predictors[response]
        Z, prediction = predictor.encoder.transform(X), predictor.point(X)
        widening, exposure = self._leverages[response](Z)
        optimism = {sign: share * predictor.rmse * exposure for sign, share in self._shares[response].items()}
        return prediction, widening * predictor.interval.scale(Z, prediction), optimism

    def interval(self, response: int, X: Array, level: float) -> Array:
        """The lower ends and the upper."""
        predictor, (prediction, scale, optimism) = self._predictors[response], self._errors(response, X)
        half = predictor.interval.multiplier(level) * scale
        return np.clip([prediction - half - optimism[1], prediction + half + optimism[-1]], *predictor.bounds)

    def chances(self, X: Array) -> Array:
        """Rows × specs."""
        errors = {response: self._errors(response, X) for response in {spec.response for spec in self._specs}}
        found = []
        for spec in self._specs:
            predictor, (prediction, scale, optimism) = self._predictors[spec.response], errors[spec.response]
            worst, best = sorted(spec.sign * np.array(predictor.bounds))
            needed = spec.sign * spec.threshold(X)
            chance = predictor.interval.chance_under(
                (spec.sign * prediction - optimism[spec.sign] - needed) / scale
            )
            found.append(np.select([needed <= worst, needed > best], [1, 0], chance))
        return np.column_stack(found)

    def chance(self, X: Array) -> Array:
        """Of meeting all specs, whose errors are joined by a normal copula. This is Genz's integral.

        An alarm counts sampled paths instead, but a search needs a chance that is smooth in the settings.
        """
        limits = ndtri(self.chances(X).clip(1e-15, 1 - 1e-15))
        total, drawn = np.ones((len(X), _POINTS)), np.zeros((len(X), _POINTS, len(self._specs)))
        for at, row in enumerate(self._factor):
            share = ndtr((limits[:, [at]] - drawn @ row) / row[at])
            total *= share
            if at < len(self._specs) - 1:
                drawn[:, :, at] = ndtri(np.maximum(share * self._uniform[:, at], 1e-300))
        return total.mean(axis=1)


def _share(response: int, sign: int, goals: Sequence[Goal], specs: Sequence[Spec]) -> float:
    """Of the optimism of a response's high values (sign 1) or its low ones (−1)."""
    wishes = [goal.match is None and sign * goal.sign * goal.responses[response] > 0 for goal in goals]
    sides = {spec.sign for spec in specs if spec.response == response}
    # Between two limits, the search gains from an error either way, so each side gets less.
    if sign in sides and not all(wishes):
        return _HELD_SHARE if len(sides) == 1 else _OWN_SHARE
    return _OWN_SHARE if any(wishes) or sides == {sign} else 0.0


class _Leverage:
    """h = φ·(ΦᵀΦ + penalty)⁻¹·φ, where φ holds each input and its square."""

    def __init__(self, predictor: Predictor, X: Array) -> None:
        self._region, self._inputs = predictor.region, X.shape[1]
        terms = self._terms(Z := predictor.encoder.transform(X))
        self._means = terms.mean(axis=0)
        _, singular, self._directions = np.linalg.svd(terms - self._means, full_matrices=False)
        self._explained = singular**2 / (singular**2 + _PENALTY)
        self._usual = float(np.median(self._of(Z) / np.maximum(1 - self._of(Z), 1e-6)))

    def _terms(self, Z: Array) -> Array:
        u = self._region.scaled(Z)
        return np.c_[u, _CURVE * u**2]

    def _of(self, Z: Array) -> Array:
        terms = self._terms(Z) - self._means
        return (
            np.maximum((terms**2).sum(axis=1) - (terms @ self._directions.T) ** 2 @ self._explained, 0)
            / _PENALTY
        )

    def __call__(self, Z: Array) -> tuple[Array, Array]:
        """The widening, and the root in the optimism."""
        h = self._of(Z)
        return np.sqrt(np.maximum((1 + h) / (1 + self._usual), 1)), np.sqrt(
            (self._inputs - 1) * h / (1 + self._usual)
        )
