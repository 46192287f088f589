"""A layered network's outputs and derivatives, for a vector of rows at a time.

`signals` has one column for each data row. Its rows are the inputs, a row of ones, each hidden layer with
a row of ones after it, and last the error. A unit reads one run of signals, so its bias is a weight like
any other.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fewfit.kernels.algebra import add_row_products, fill
from fewfit.kernels.compiling import kernel
from fewfit.kernels.vectors import Matrix, lanes, load, padded, splat, store, total

_CHUNK = 512  # rows whose Jacobian stays in the CPU's cache
_MOST_PAIRED = 40  # with more inputs than this, their pairs would not


class Wiring(NamedTuple):
    units: Matrix  # for each unit: its signal, its first source, its number of sources, its first weight
    n_sources: int  # of the first layer: the inputs and the ones
    n_paired: int  # units whose block of JᵀJ is built from pairs: the first layer's, or none
    n_weights: int
    gain: float  # a unit gives gain·tanh(gain·z) + 1 − gain: 1 is tanh, and ½ the logistic sigmoid


def wire(sizes: tuple[int, ...], gain: float) -> Wiring:
    """Wire layers of these sizes, from the inputs to the single output."""
    units, source, weight = [], 0, 0
    for below, size in pairwise(sizes):
        for unit in range(size):
            units.append((source + below + 1 + unit, source, below + 1, weight))
            weight += below + 1
        source += below + 1
    return Wiring(np.array(units), sizes[0] + 1, sizes[1] if sizes[0] <= _MOST_PAIRED else 0, weight, gain)


class Batch(NamedTuple):
    """Data rows in chunks of equal length."""

    signals: Matrix  # chunks × signals × rows
    targets: Matrix  # chunks × 2 × rows: the target, and 1 for a real row or 0 for padding
    length: int
    n_rows: int


def make_batch(wiring: Wiring, Z: Matrix, t: Matrix, dtype: Any, *, whole: bool = False) -> Batch:
    chunks = min(len(t), 1) if whole else -(-len(t) // _CHUNK)
    length = -(-len(t) // max(chunks, 1))
    signals = padded(chunks, wiring.units[-1, 0] + 1, length, dtype=dtype)
    targets = padded(chunks, 2, length, dtype=dtype)
    signals[:, wiring.units[:, 1] + wiring.units[:, 2] - 1] = 1
    for chunk in range(chunks):
        rows = slice(chunk * length, (chunk + 1) * length)
        count = len(t[rows])
        signals[chunk, : Z.shape[1], :count] = Z[rows].T
        targets[chunk, 0, :count] = t[rows]
        targets[chunk, 1, :count] = 1
    return Batch(signals, targets, length, len(t))


@kernel
def tanh(z: Any) -> Any:
    """Lambert's continued fraction at z/4, then tanh 2u = 2t / (1 + t²) twice. It is off by 1e-12 at most."""
    u = max(min(z * 0.25, 5.0), -5.0)
    s = u * u
    p = u * (1.0 + s * (17325 / 135135 + s * (378 / 135135 + s * (1 / 135135))))
    q = 1.0 + s * (62370 / 135135 + s * (3150 / 135135 + s * (28 / 135135)))
    p, q = 2.0 * p * q, p * p + q * q
    return 2.0 * p * q / (p * p + q * q)


@kernel
def _weighted_sum(signals: Matrix, unit: Matrix, w: Matrix, length: int) -> None:
    row, source, weights = unit[0], unit[1], w[unit[3] : unit[3] + unit[2]]
    for n in range(0, length, 2 * lanes(signals)):
        m = n + lanes(signals)
        left = right = splat(signals, 0.0)
        for k in range(len(weights)):
            left += weights[k] * load(signals, source + k, n)
            right += weights[k] * load(signals, source + k, m)
        store(signals, row, n, left)
        store(signals, row, m, right)


@kernel
def forward(wiring: Wiring, w: Matrix, batch: Batch) -> float:
    """Fill in the batch's signals, and return the sum of squared errors."""
    units, gain, squares = wiring.units, wiring.gain, 0.0
    for chunk in range(len(batch.signals)):
        signals, targets = batch.signals[chunk], batch.targets[chunk]
        for u in range(len(units) - 1):
            _weighted_sum(signals, units[u], w, batch.length)
            row = units[u, 0]
            for n in range(0, batch.length, lanes(signals)):
                store(signals, row, n, gain * tanh(gain * load(signals, row, n)) + (1 - gain))
        _weighted_sum(signals, units[-1], w, batch.length)
        row, sums = units[-1, 0], splat(signals, 0.0)
        for n in range(0, batch.length, lanes(signals)):
            error = (load(targets, 0, n) - load(signals, row, n)) * load(targets, 1, n)
            store(signals, row, n, error)
            sums += error * error
        squares += total(sums)
    return squares


@kernel
def _multiply(out: Matrix, row: int, A: Matrix, i: int, B: Matrix, j: int, length: int) -> None:
    for n in range(0, length, lanes(out)):
        store(out, row, n, load(A, i, n) * load(B, j, n))


@kernel
def differentiate(J: Matrix, deltas: Matrix, wiring: Wiring, w: Matrix, batch: Batch, chunk: int) -> None:
    """Set J[p, n] = ∂output(n) / ∂w[p] for one chunk, after `forward`. The errors are one more row.

    A unit's delta is ∂output / ∂z. It is the sum of weight · delta over the units that read it, times
    its own slope, gain² − (signal − 1 + gain)².
    """
    units, gain, length = wiring.units, wiring.gain, batch.length
    signals, targets, output = batch.signals[chunk], batch.targets[chunk], wiring.units[-1, 0]
    fill(deltas, wiring.n_sources, output, length, 0.0)
    _multiply(deltas, output, targets, 1, targets, 1, length)
    _multiply(J, wiring.n_weights, signals, output, targets, 1, length)
    for u in range(len(units) - 1, -1, -1):
        row, source, first = units[u, 0], units[u, 1], units[u, 3]
        if row != output:
            for n in range(0, length, lanes(J)):
                centred = load(signals, row, n) - (1 - gain)
                store(deltas, row, n, load(deltas, row, n) * (gain * gain - centred * centred))
        for k in range(units[u, 2]):
            _multiply(J, first + k, deltas, row, signals, source + k, length)
            if source > 0:
                weight = w[first + k]
                for n in range(0, length, lanes(J)):
                    store(deltas, source + k, n, load(deltas, source + k, n) + weight * load(deltas, row, n))


class Pairs(NamedTuple):
    """Scratch for the first layer's block of JᵀJ, whose entries are Σ (δ_g·δ_h)·(x_i·x_j) over the rows.

    That sum is the same with g and h swapped, and with i and j swapped. Multiplying unordered pairs of
    deltas by unordered pairs of inputs takes about half the work of the block's upper triangle.
    """

    deltas: Matrix
    inputs: Matrix
    sums: Matrix
    place: Matrix  # the number of the pair (i, j)


def make_pairs(wiring: Wiring, length: int, dtype: Any) -> Pairs:
    sources = wiring.n_sources if wiring.n_paired else 0
    of_units, of_inputs = (count * (count + 1) // 2 for count in (wiring.n_paired, sources))
    place = np.zeros((sources, sources), dtype=np.uintp)
    place[np.triu_indices(sources)] = np.arange(of_inputs)
    return Pairs(
        padded(of_units, length, dtype=dtype),
        padded(of_inputs, length, dtype=dtype),
        padded(of_inputs, of_units, dtype=dtype),
        np.maximum(place, place.T),
    )


@kernel
def _pair_up(out: Matrix, A: Matrix, first: int, count: int, length: int) -> int:
    pair = 0
    for i in range(first, first + count):
        for j in range(i, first + count):
            _multiply(out, pair, A, i, A, j, length)
            pair += 1
    return pair


@kernel
def normal_equations(
    H: Matrix, J: Matrix, deltas: Matrix, pairs: Pairs, wiring: Wiring, w: Matrix, batch: Batch
) -> None:
    """Form the upper triangle of JᵀJ, after `forward`. Jᵀe is one more column."""
    size, units, sources = wiring.n_weights, wiring.n_paired, len(pairs.place)
    fill(H, 0, size + 3, size + 4, 0.0)
    fill(pairs.sums, 0, len(pairs.sums), pairs.sums.shape[1], 0.0)
    for chunk in range(len(batch.signals)):
        differentiate(J, deltas, wiring, w, batch, chunk)
        add_row_products(H, J, J, -1, units * sources, size + 1, batch.length)
        of_units = _pair_up(pairs.deltas, deltas, wiring.n_sources, units, batch.length)
        of_inputs = _pair_up(pairs.inputs, batch.signals[chunk], 0, sources, batch.length)
        add_row_products(pairs.sums, pairs.inputs, pairs.deltas, of_inputs, 0, of_units, batch.length)
    pair = 0
    for g in range(units):
        for h in range(g, units):
            for i in range(sources):
                block, place = H[g * sources + i, h * sources :], pairs.place[i]
                for j in range(sources):
                    block[j] = pairs.sums[place[j], pair]
            pair += 1
