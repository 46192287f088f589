"""How well the rows determine a formula's parameters: their errors, correlations and intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.patterns import labels, within
from fewfit.estimators.formula.curve import Curve, Optimum
from fewfit.models.uncertainty.distribution import mean_beyond
from fewfit.runtime import checkpoint

CONFIDENCE = 0.95
_UNDETERMINED = 1e-7  # a singular value of the scaled Jacobian, over the largest; as in R's lm
_FEWEST_GROUPS = 4  # a choice: fewer cannot show how far groups differ
_MOST_DOUBLINGS = 14  # of a margin, before the interval counts as open
_MOST_PROFILED = 20_000  # rows × parameters². It bounds the time, and with many rows no interval is skewed.


@dataclass(frozen=True, eq=False)
class Estimates:
    """With the weighted Jacobian J = U·S·Vᵀ, the usual covariance is σ²·T·Tᵀ, where T = V·S⁻¹."""

    curve: Curve
    best: Optimum
    groups: Indices | None
    variances: Array | None = None  # of the weighted residuals, if they are not even

    @cached_property
    def residuals(self) -> Array:
        return self.curve.residuals(self.best.parameters)

    @cached_property
    def _curvatures(self) -> Array:
        """The curvatures of each row's negative log likelihood: in its mean, across, and in log noise."""
        sides, z = self.curve.sides, self.residuals / self.best.noise
        margins = sides * z
        pulls = mean_beyond(-margins)
        shares = pulls * (pulls + margins)
        of_limits = [shares, sides * (pulls - shares * margins), margins * (shares * margins - pulls)]
        return np.where(sides != 0, of_limits, [np.ones(len(z)), -2 * z, 2 * z**2])

    @cached_property
    def _decomposed(self) -> tuple[Array, Array, Flags]:
        """U and T without the directions that the rows do not determine, and the parameters along those."""
        J = self.curve.jacobian(self.best.parameters) * np.sqrt(self._curvatures[0].clip(0))[:, None]
        sizes = np.where(J.any(axis=0), np.abs(J).max(axis=0), 1)
        U, singular, V = np.linalg.svd(J / sizes, full_matrices=False)
        kept = singular > _UNDETERMINED * singular[0]
        return U[:, kept], V[kept].T / singular[kept] / sizes[:, None], (V[kept] ** 2).sum(axis=0) < 1 - 1e-6

    @property
    def basis(self) -> Array:
        return self._decomposed[0]

    @property
    def is_undetermined(self) -> Flags:
        return self._decomposed[2]

    @property
    def rank(self) -> int:
        return self._decomposed[0].shape[1]

    @property
    def dof(self) -> int:
        """Only exact results measure the noise."""
        return max(int(np.count_nonzero(self.curve.sides == 0)) - self.rank, 1)

    @property
    def noise(self) -> float:
        return float(self.best.noise * np.sqrt(1 + self.rank / self.dof))

    @property
    def group_count(self) -> int:
        """The groups whose differences the errors allow for; 0 if they allow for none."""
        count = 0 if self.groups is None else len(np.unique(self.groups))
        return count if _FEWEST_GROUPS <= count < len(self.curve.y) else 0

    @cached_property
    def factor(self) -> Array:
        """The covariance is factor·factorᵀ."""
        U, T, _ = self._decomposed
        middle = self.noise**2 * np.eye(self.rank)
        if self.curve.sides.any():  # the noise is then no longer estimated apart from the parameters
            across = T.T @ (self.curve.jacobian(self.best.parameters).T @ self._curvatures[1])
            middle += self.noise**2 * np.outer(across, across) / (self._curvatures[2].sum() - across @ across)
        elif self.variances is not None:
            middle = (U.T * self.variances) @ U
        values, vectors = np.linalg.eigh(middle)
        root = vectors * np.sqrt(values.clip(1e-300))
        if self.group_count:  # the jackknife, but no less than the noise within the groups implies
            shifts = np.linalg.solve(root, self._shifts_without_groups().T)
            ratios, turned = np.linalg.eigh(shifts @ shifts.T * (1 - 1 / self.group_count))
            root = root @ turned * np.sqrt(ratios.clip(self._share_within_groups()))
        return T @ root

    def _share_within_groups(self) -> float:
        assert self.groups is not None
        if self.curve.sides.any():
            return 1.0
        squares = np.sum(within(self.residuals, labels(self.groups)) ** 2)
        spare = len(self.residuals) - self.group_count - self.rank + 1
        return min(1.0, float(squares / spare / self.noise**2)) if spare > 0 else 1.0

    def _shifts_without_groups(self) -> Array:
        assert self.groups is not None
        U, sides, noise = self._decomposed[0], self.curve.sides, self.best.noise
        pulls = (
            -sides
            * noise
            * mean_beyond(-sides * self.residuals / noise)
            / np.sqrt(self._curvatures[0].clip(1e-12))
        )
        residuals, order = np.where(sides != 0, pulls, self.residuals), np.argsort(self.groups, kind="stable")
        return np.array(
            [
                np.linalg.lstsq(
                    np.eye(self.rank) * (1 + 1e-6) - U[rows].T @ U[rows], U[rows].T @ residuals[rows]
                )[0]
                for rows in np.split(order, np.flatnonzero(np.diff(self.groups[order])) + 1)
            ]
        )

    @property
    def errors(self) -> Array:
        return np.where(self.is_undetermined, np.inf, np.hypot.reduce(self.factor, axis=1, initial=0))

    @property
    def correlations(self) -> Array:
        with np.errstate(all="ignore"):
            directions = np.where(self.is_undetermined[:, None], np.nan, self.factor / self.errors[:, None])
        return directions @ directions.T

    @property
    def _t(self) -> float:
        dof = min(self.dof, self.group_count - 1) if self.group_count else self.dof
        return float(stdtrit(dof, (1 + CONFIDENCE) / 2))

    @property
    def deviance_allowed(self) -> float:
        """The deviance by which a fit may be worse than the best, and still be as good."""
        return float((self.dof + self.rank) * np.log1p(self._t**2 / self.dof))

    @cached_property
    def intervals(self) -> Array:
        """Each parameter's two ends, from the profile likelihood, which is skewed where the formula bends."""
        values, errors, curve, t = self.best.parameters, self.errors, self.curve, self._t
        ends = values[:, None] + np.outer(t * errors, [-1, 1])
        is_exact = errors < 1e-7 * np.abs(values)  # rounding would then blur the profile
        if len(curve.y) * len(values) ** 2 <= _MOST_PROFILED:
            for at in np.flatnonzero(np.isfinite(errors) & ~is_exact).tolist():
                ends[at] = [self._profiled(at, way * t * errors[at]) for way in (-1, 1)]
        return ends.clip(curve.low[:, None], curve.high[:, None])

    def _profiled(self, at: int, margin: float) -> float:
        """Find where the best fit with this parameter held is as much worse as `margin` makes a parabola."""
        curve, best, T = self.curve, self.best, self._decomposed[1]
        scale = np.hypot.reduce(T[at], initial=0)
        allowed, trend = abs(margin) / scale / best.noise, T @ (T[at] / scale) / scale
        least = curve.descend(best.parameters, best.noise, at)[1]
        inside = [best.parameters]

        def excess(value: float) -> float:
            checkpoint()
            near = min(inside, key=lambda each: abs(each[at] - value))
            starts = [
                (near + way * (value - near[at])).clip(curve.low, curve.high)
                for way in (trend, np.eye(len(near))[at])
            ]
            start = min(starts, key=lambda each: float(np.sum(curve.residuals(each) ** 2)))
            found, squares = curve.descend(start, best.noise, at)
            if (distance := np.sqrt(max(squares - least, 0)) / allowed) < 1:
                inside.append(found)
            return float(min(distance, 3) - 1)

        inner = best.parameters[at]
        for doublings in range(-1, _MOST_DOUBLINGS):
            outer = np.clip(
                best.parameters[at] + margin * 2.0**doublings * 1.1, curve.low[at], curve.high[at]
            )
            if excess(outer) > 0:
                known = {inner: -1.0, outer: 1.0}  # a later try could start nearer, and differ
                return brentq(
                    lambda x, known=known: known.get(x) or excess(x),
                    inner,
                    outer,
                    xtol=1e-300,
                    rtol=1e-4 * min(1, abs(margin / (inner or 1))) + 1e-14,
                    disp=False,
                )
            if (inner := outer) in (curve.low[at], curve.high[at]):
                break
        return float(np.copysign(np.inf, margin))
