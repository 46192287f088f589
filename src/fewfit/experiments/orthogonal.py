"""Orthogonal arrays, from L4 to L27. An array is runs × columns, with each column's levels counted from 0."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from fewfit._utils.arrays import Indices

MOST_ARRAY_RUNS = 27

# Three columns of a two-level array, as bits, that together make one of four levels. The third is their sum.
_FOUR_LEVEL_PAIRS = [(1, 2), (4, 8), (5, 10), (6, 11), (7, 9)]
# Any two columns differ by 0, 1 and 2 equally often.
_DIFFERENCES = ["000000", "001122", "010212", "022110", "012021", "021201"]
_MIXED_L12 = ["000011112222", "001100110011", "001101011100", "010101100101", "010110010110"]


def arrays_for(levels: Sequence[int]) -> list[Indices]:
    """List the arrays that hold factors with so many levels, the smallest first.

    Only if no array has the very levels does a factor take a column of more, and run some levels twice.
    """
    arrays = list(_arrays())
    if math.prod(levels) <= MOST_ARRAY_RUNS:
        arrays.insert(0, np.array(list(product(*map(range, levels)))))
    for is_exact in (True, False):
        fitting = (_assigned(array, levels, is_exact) for array in sorted(arrays, key=len))
        if found := [each for each in fitting if each is not None]:
            return found
    return []


def _assigned(array: Indices, levels: Sequence[int], is_exact: bool) -> Indices | None:
    free, columns = dict(enumerate(array.max(axis=0) + 1)), np.zeros(len(levels), np.intp)
    for at in np.argsort(np.negative(levels), kind="stable"):
        wide = [
            key for key, count in free.items() if count == levels[at] or (count > levels[at] and not is_exact)
        ]
        if not wide:
            return None
        columns[at] = min(wide, key=free.__getitem__)
        del free[columns[at]]
    return array[:, columns] % levels


def _arrays() -> Iterator[Indices]:
    yield from (_regular(2, power) for power in (2, 3, 4))
    yield from (_regular(3, 2), _regular(3, 3), _regular(5, 2))
    yield from (_with_four_levels(3, 1), *(_with_four_levels(4, count) for count in range(1, 6)))
    yield from map(_paley, (11, 19, 23))
    yield _digits(_MIXED_L12).T
    rows, shifts = np.divmod(np.arange(18), 3)
    threes = (_digits(_DIFFERENCES)[rows] + shifts[:, None]) % 3
    yield np.c_[rows // 3, rows % 3, threes]
    yield np.c_[rows, threes]


def _digits(texts: list[str]) -> Indices:
    return np.array([list(map(int, text)) for text in texts])


def _regular(prime: int, power: int) -> Indices:
    """Each column is a sum of the basic ones. Those that keep products off the main effects come first."""
    runs = np.array(list(product(range(prime), repeat=power)))
    sums = [each for each in runs[:, ::-1] if each.any() and each[each > 0][-1] == 1]
    sums.sort(key=lambda each: (np.count_nonzero(each) % 2 == 0, np.count_nonzero(each)))
    return runs @ np.transpose(sums) % prime


def _with_four_levels(power: int, count: int) -> Indices:
    signs = np.bitwise_count(np.arange(2**power)[:, None] & np.arange(2**power)).astype(np.intp) % 2
    pairs = _FOUR_LEVEL_PAIRS[:count]
    spent = {0, *(column for first, second in pairs for column in (first, second, first ^ second))}
    fours = [2 * signs[:, first] + signs[:, second] for first, second in pairs]
    return np.column_stack([*fours, np.delete(signs, list(spent), axis=1)])


def _paley(prime: int) -> Indices:
    """Plackett and Burman's designs: the squares modulo a prime, shifted along by one in each run."""
    steps = np.arange(prime)
    return np.vstack([np.zeros(prime, np.intp), np.isin((steps - steps[:, None]) % prime, steps**2 % prime)])
