"""Features on which a linear regression is a kernel regression, for the pilot of each form of model."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array, evenly
from fewfit._utils.matern import matern
from fewfit.data.patterns import labels, level_counts, logged, standardised
from fewfit.estimators.catalog import Form

_MOST_CENTRES = 100  # bounds the time
_WIDE_INPUT = 2.0  # its greatest value over its least. Under this, a logarithm changes too little.
_LEVEL = 3.0  # the prior variance of the intercept, beside that of all slopes together

# Tuned: benchmarks/by_row.py --constants varies these.
_WIDTHS = (2.0, 6.0)  # of a flexible model's kernels, in standardised inputs
_CURVATURE = 0.25  # the prior variance of second-order terms, over that of first-order ones


def bases(Z: Array, others: Array, form: Form, with_quadratic: bool = False) -> Iterator[tuple[Array, Array]]:
    """Each set of features that suits the form: of the rows that are fitted, and of the others."""
    both = np.r_[Z, others]
    wide = np.flatnonzero((both.min(axis=0) > 0) & (Z.max(axis=0) > _WIDE_INPUT * Z.min(axis=0)))
    wide = wide[level_counts(Z[:, wide]) > 2]
    at = np.sort(np.unique(labels(Z), return_index=True)[1])
    at = at[evenly(len(at), _MOST_CENTRES)]
    for inputs in [both, logged(both, wide)] if form not in ("line", "surface") and len(wide) else [both]:
        U = standardised(inputs, inputs[: len(Z)]) / Z.shape[1] ** 0.5
        line = U @ U[at].T
        bends = {"line": [], "surface": [_CURVATURE * line**2]}.get(form, _radial(U, U[at]))
        bends = [*bends, *[_CURVATURE * line**2] * (with_quadratic and form == "flexible")]
        for kernel in (line + _LEVEL + bend for bend in (0, *bends)):
            values, vectors = np.linalg.eigh(kernel[at])
            kept = values > 1e-9 * values[-1]
            features = kernel @ (vectors[:, kept] / np.sqrt(values[kept]))  # Nyström's
            yield features[: len(Z)], features[len(Z) :]


def _radial(U: Array, centres: Array) -> Iterator[Array]:
    """Matérn kernels. A wider one is larger, so that it can bend as much."""
    squared = 5 * cdist(U, centres, "sqeuclidean")
    for width in _WIDTHS:
        yield (width / 2) ** 2 * matern(squared / width**2)
