"""The one fitted form: every estimator ends in a `Network` of plain arrays.

    prediction = formula(x) + Σ branch.weight · branch.target.restore(Σ part(branch.inputs.apply(x)))

Most have no formula, and a formula may have no branches. An envelope may then make it monotone along one
input, and a network that learned logarithms or log odds ends by undoing them. Prediction, files and exports
are written against this form alone. A few rows need only NumPy and SciPy. For many, it pays to load the
compiled units, which are ten times as fast and agree with those here to about 1e-14.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit._utils.matern import matern
from fewfit._utils.threads import in_batches
from fewfit.models.formula import Formula
from fewfit.models.scaling import Scaling
from fewfit.models.uncertainty.scale import LOG_ODDS, LOGARITHMIC, PLAIN, Scale

_CANCELLING = 1e5  # weights this large, from data with no noise, would lose digits in a plain sum
_LARGEST_IN_BULK = 1e6  # the compiled units are off by 1e-14, so their sum keeps eight digits
# These decide only the speed and the memory. A cell is one row of one unit.
_CELLS_AT_ONCE = 30_000  # which stay in the CPU's cache
_BULK_CELLS = 20_000_000  # which take NumPy as long as it takes to load the compiled units
_FEWEST_ROWS_AT_ONCE, _ROWS_AT_ONCE, _CELLS_IN_MEMORY = 32, 2048, 1_500_000

_is_bulk: ContextVar[bool] = ContextVar("bulk", default=False)
_laid_out: "WeakKeyDictionary[Radial | Factored, tuple[Array, ...]]" = WeakKeyDictionary()


@contextmanager
def in_bulk(wanted: bool = True) -> Iterator[None]:
    """Mark a block that predicts very many rows in all. Their last digits may then depend on the batch."""
    token = _is_bulk.set(wanted or _is_bulk.get())
    try:
        yield
    finally:
        _is_bulk.reset(token)


def _for_products(z: Array) -> Array:
    """Shape z for one product a row, since a matrix product would round differently in another batch."""
    return z if _is_bulk.get() else np.ascontiguousarray(z)[:, None, :]


@dataclass(frozen=True)
class Layered:
    """Dense layers with tanh between them and one linear output. With a single layer it is a linear part."""

    weights: tuple[Array, ...]  # each is inputs × units
    biases: tuple[Array, ...]

    def __call__(self, z: Array) -> Array:
        signal = _for_products(z)
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            signal = np.tanh(signal @ weights + biases)
        return (signal @ self.weights[-1] + self.biases[-1]).reshape(len(z))


def summing_grid(weights: Array) -> float | None:
    """Give a power of two above any sum of the weights, if they are so large that their terms must cancel.

    Adding it and taking it away rounds each term to a grid, on which the terms add up exactly in any order.
    """
    bound = float(np.abs(weights).sum())
    return 2.0 ** math.ceil(math.log2(4 * bound)) if bound >= _CANCELLING else None


def _weighted_sum(part: "Radial | Factored", z: Array, depths: Array, rough: bool) -> Array:
    if _is_bulk.get() and np.abs(part.weights).sum() < _LARGEST_IN_BULK:
        from fewfit.kernels.radial import lay_out_units, weighted_units

        if (laid_out := _laid_out.get(part)) is None:  # which takes longer than to predict a few rows
            laid_out = _laid_out[part] = lay_out_units(part.centres, part.widths, depths, part.weights)
        return weighted_units(z, laid_out, len(part.weights), rough)
    large = summing_grid(part.weights)

    def summed(rows: Array) -> Array:
        terms = part.units(rows) * part.weights
        if large is None:
            return terms.sum(axis=1)
        coarse = terms + large - large
        return coarse.sum(axis=1) + (terms - coarse).sum(axis=1)

    return in_batches(summed, z, rows=max(_FEWEST_ROWS_AT_ONCE, _CELLS_AT_ONCE // len(part.weights)))


@dataclass(frozen=True, eq=False)
class Radial:
    """Σ weight · unit(r), where r = ‖(z − centre) / widths‖.

    A "gaussian" unit is exp(−r² / 2). A "matern" unit, (1 + r + r² / 3)·exp(−r), is a little rougher.
    """

    shape: Literal["gaussian", "matern"]
    centres: Array  # units × inputs
    widths: Array  # one for each input
    weights: Array  # one for each unit

    def units(self, z: Array) -> Array:
        squared = cdist(z / self.widths, self.centres / self.widths, "sqeuclidean")
        return np.exp(-squared / 2) if self.shape == "gaussian" else matern(squared)

    def __call__(self, z: Array) -> Array:
        return _weighted_sum(self, z, np.empty(0), self.shape == "matern")


@dataclass(frozen=True, eq=False)
class Factored:
    """Σ weight · Π (1 − depth + depth / far), with one factor for each input, and r = |z − centre| / width.

    With a cusp, far is (1 + r)², and the units follow steps and kinks as trees do. If smooth, it is 1 + r².
    Shallow factors make the sum nearly additive in the inputs, and deep ones let the inputs interact.
    """

    centres: Array  # units × inputs
    widths: Array  # one for each input
    depths: Array  # one for each input, from 0 to 1
    weights: Array  # one for each unit
    smooth: bool = False

    def units(self, z: Array) -> Array:
        product = np.ones((len(z), len(self.centres)))
        scaled = ((z / self.widths).T, np.ascontiguousarray((self.centres / self.widths).T))
        for column, centres, depth in zip(*scaled, self.depths, strict=True):
            factor = np.abs(column[:, None] - centres)
            factor += not self.smooth  # in place, because this loop is most of a prediction's time
            factor *= factor
            factor += self.smooth
            product *= np.divide(depth, factor, out=factor) + (1 - depth)
        return product

    def __call__(self, z: Array) -> Array:
        return _weighted_sum(self, z, self.depths, not self.smooth)


@dataclass(frozen=True)
class Quadratic:
    """The quadratic form z·weights·z."""

    weights: Array  # inputs × inputs

    def __call__(self, z: Array) -> Array:
        return ((_for_products(z) @ self.weights).reshape(z.shape) * z).sum(axis=1)


@dataclass(frozen=True)
class Cubic:
    """A weighted sum of products, each of three of the z."""

    columns: Indices  # terms × 3
    weights: Array  # one for each term

    def __call__(self, z: Array) -> Array:
        return (z[:, self.columns].prod(axis=2) * self.weights).sum(axis=1)


Part = Layered | Radial | Factored | Quadratic | Cubic


@dataclass(frozen=True)
class Branch:
    """Parts that share their transforms."""

    inputs: Scaling
    parts: tuple[Part, ...]
    target: Scaling  # of one column
    weight: float = 1.0
    columns: Indices | None = None  # the inputs that it takes, if not all

    def predict(self, X: Array) -> Array:
        z = self.inputs.apply(X if self.columns is None else X[:, self.columns])
        total = np.zeros(len(X))
        for part in self.parts:
            total += part(z)
        return self.target.restore(total[:, None])[:, 0]


@dataclass(frozen=True)
class Envelope:
    """Makes a function monotone along one input.

    The function is taken at each knot. From the middle knot outward, a value that would go the wrong way is
    replaced by the one before it. Between the knots it is linear, and beyond them flat.
    """

    column: int
    sign: int  # 1 for rising, and −1 for falling
    knots: Array  # ascending

    @property
    def middle(self) -> float:
        return float(self.knots[len(self.knots) // 2])

    def paths(self) -> list[tuple[int, Array]]:
        """Give the paths up and down from the middle knot: the way that values must go, and the knots."""
        up, down = self.knots[self.knots >= self.middle], self.knots[self.knots <= self.middle][::-1]
        return [(self.sign, up), (-self.sign, down)]

    def __call__(self, function: Callable[[Array], Array], X: Array) -> Array:
        def at(knot: float, rows: Flags | slice) -> Array:
            return function(np.where(np.arange(X.shape[1]) == self.column, knot, X[rows]))

        middle = at(self.middle, slice(None))
        result = middle.copy()
        for way, knots in self.paths():
            reached = middle.copy()
            for start, end in pairwise(knots):
                share = np.minimum((X[:, self.column] - start) / (end - start), 1)
                rows = share > 0
                step = way * np.maximum(way * (at(end, rows) - reached[rows]), 0)
                result[rows] += share[rows] * step
                reached[rows] += step
        return result


@dataclass(frozen=True)
class Network:
    """A weighted sum of branches, from inputs to target in the user's units."""

    branches: tuple[Branch, ...]
    envelope: Envelope | None = None
    exponential: bool = False  # whether the sum is the target's logarithm
    formula: Formula | None = None
    logistic: bool = False  # whether the sum is an event's log odds

    def predict(self, X: Array) -> Array:
        total = self.envelope(self._sum, X) if self.envelope else self._sum(X)
        return self.scale.restore(total)

    def is_defined(self, X: Array) -> Flags:
        return ~np.isnan(self.formula.values(X)) if self.formula else np.ones(len(X), bool)

    @property
    def scale(self) -> Scale:
        """The scale of its sum."""
        return LOG_ODDS if self.logistic else LOGARITHMIC if self.exponential else PLAIN

    @property
    def sizes(self) -> dict[str, Any]:
        """Its `layers` and number of `networks`, and its radial `units`, as far as it has any."""
        parts = [part for branch in self.branches for part in branch.parts]
        nets = [part for part in parts if isinstance(part, Layered) and len(part.weights) > 1]
        units = sum(len(part.weights) for part in parts if isinstance(part, Radial | Factored))
        layers = dict.fromkeys((len(net.weights[0]), *map(len, net.biases)) for net in nets)
        found = {"layers": list(layers), "networks": len(nets), "units": units}
        return {name: value for name, value in found.items() if value}

    def _sum(self, X: Array) -> Array:
        def blended(rows: Array) -> Array:
            start = self.formula.predict(rows) if self.formula else np.zeros(len(rows))
            return sum((branch.weight * branch.predict(rows) for branch in self.branches), start)

        # Of a cubic, each row takes a cell for each term.
        terms = [len(part.weights) for branch in self.branches for part in branch.parts]
        rows = max(_FEWEST_ROWS_AT_ONCE, min(_ROWS_AT_ONCE, _CELLS_IN_MEMORY // max(terms, default=1)))
        with in_bulk(len(X) * sum(terms) >= _BULK_CELLS):
            return in_batches(blended, X, rows=rows)

    @classmethod
    def blend(cls, networks: list["Network"], weights: Array) -> "Network":
        pairs = ((network, float(share)) for network, share in zip(networks, weights, strict=True) if share)
        return cls(tuple(replace(b, weight=b.weight * share) for each, share in pairs for b in each.branches))
