"""Box-Behnken and central composite designs, in coded units, with their centre runs last."""

from itertools import combinations, product

import numpy as np

from fewfit._utils.arrays import Array

# The factors that Box and Behnken (1960) vary together. With fewer factors, every pair is.
_TRIPLES: dict[int, list[tuple[int, ...]]] = {
    6: [(0, 1, 3), (1, 2, 4), (2, 3, 5), (0, 3, 4), (1, 4, 5), (0, 2, 5)],
    7: [(3, 4, 5), (0, 5, 6), (1, 4, 6), (0, 1, 3), (2, 3, 6), (0, 2, 4), (1, 2, 5)],
}


def box_behnken(factors: int, centres: int = 3) -> Array:
    """Make the design for 3 to 7 factors."""
    blocks = _TRIPLES.get(factors) or list(combinations(range(factors), 2))
    runs = [np.bincount(block, signs, factors) for block in blocks for signs in _corners(len(block))]
    return np.vstack([runs, np.zeros((centres, factors))])


def composite(factors: int, centres: int = 6) -> Array:
    """Make a rotatable design. From five factors on, the cube is a half fraction, of resolution V or more."""
    cube = _corners(factors)
    cube = cube if factors < 5 else cube[cube.prod(axis=1) > 0]
    star = len(cube) ** 0.25 * np.eye(factors)
    return np.vstack([cube, -star, star, np.zeros((centres, factors))])


def _corners(factors: int) -> Array:
    return np.array(list(product((-1.0, 1.0), repeat=factors)))
