"""Matérn's kernel in NumPy. The compiled kernels, the surrogate's loop and the exports have their own."""

import numpy as np

from fewfit._utils.arrays import Array


def matern(squared: Array) -> Array:
    """Give the kernel of order 5/2, from r² = 5·(distance / length)²."""
    r = np.sqrt(squared)
    return (1 + r + squared / 3) * np.exp(-r)
