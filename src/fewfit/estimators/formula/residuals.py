"""What a fit's residuals say against it: that the noise is uneven, or that the formula lacks something.

Both tests fit the formula again, as far as it is linear in its parameters. The `basis` spans those fits.
"""

import numpy as np
from scipy.special import fdtrc, logsumexp, softmax

from fewfit._utils.arrays import Array, evenly

_MOST_ROWS = 2000  # bounds the time
_CONSTANT_SHARES = np.logspace(0, -12, 13)  # of the noise's variance; the rest grows with the result's square
_SIGNIFICANCE, _LEFT = 0.002, 0.5  # choices: a pattern is clear, and leaves under this share of the variance


def uneven_noise(
    basis: Array, residuals: Array, slopes: Array, fitted: Array, lead: float
) -> tuple[float, float] | None:
    """Give the constant and the proportional part of the target's variance, by restricted likelihood.

    None unless that beats even noise on the left side by this `lead`. The `slopes` are of that side.
    """
    rows, size = np.argsort(fitted)[evenly(len(fitted), _MOST_ROWS)], float(np.mean(fitted**2)) or 1.0
    shares, spare = _CONSTANT_SHARES[:, None], len(rows) - basis.shape[1]
    shapes = slopes[rows] ** 2 * (shares + (1 - shares) * fitted[rows] ** 2 / size)
    scales, likelihoods = np.empty((2, 1 + len(shapes)))
    for at, deviations in enumerate(np.sqrt([np.ones(len(rows)), *shapes])):
        Q, R = np.linalg.qr(basis[rows] / deviations[:, None])
        weighted = residuals[rows] / deviations
        scales[at] = np.sum((weighted - Q @ (Q.T @ weighted)) ** 2) / spare + 1e-300
        volume = np.log(deviations).sum() + np.log(np.abs(R.diagonal()) + 1e-300).sum()
        likelihoods[at] = -volume - spare / 2 * np.log(scales[at])
    if not logsumexp(likelihoods[1:]) - np.log(len(shapes)) > likelihoods[0] + lead:
        return None
    parts = softmax(likelihoods[1:]) * scales[1:]
    return float(parts @ _CONSTANT_SHARES), float(parts @ (1 - _CONSTANT_SHARES)) / size


def has_pattern(basis: Array, residuals: Array, weights: Array, fitted: Array) -> bool:
    """Test whether a cubic in the rank of the fitted value explains them, much as Ramsey's RESET does."""
    ranks = np.unique(fitted, return_inverse=True)[1]
    wider = np.c_[basis, np.polynomial.legendre.legvander(2 * ranks / max(ranks.max(), 1) - 1, 3)]
    fits = []
    for design in (each * weights[:, None] for each in (basis, wider)):
        amounts, _, rank, _ = np.linalg.lstsq(design, residuals * weights)
        fits.append((np.sum((residuals * weights - design @ amounts) ** 2), len(residuals) - rank))
    (before, dof), (after, spare) = fits
    if not 0 < spare < dof or after / spare >= _LEFT * before / dof:
        return False
    return bool(
        fdtrc(dof - spare, spare, (before / (after + 1e-300) - 1) * spare / (dof - spare)) < _SIGNIFICANCE
    )
