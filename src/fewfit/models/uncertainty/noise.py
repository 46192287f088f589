"""Noise that is partly constant and partly proportional to the signal, as in Rocke and Lorenzato's model."""

import numpy as np
from scipy.special import softmax

from fewfit._utils.arrays import Array

# Shares of the noise's variance that may grow with the signal's square.
# Tuned: benchmarks/calibration.py --constants varies this.
PROPORTIONAL = (0, 0.3, 0.6, 0.8, 0.9, 0.97, 0.99, 0.997)


def noise_parts(residuals: Array, fitted: Array, shares: Array) -> tuple[float, float]:
    """Give the variance's constant and proportional parts, averaged over the shares by their likelihood."""
    size = float(np.mean(fitted**2)) or 1.0
    shapes = 1 - shares[:, None] * (1 - fitted**2 / size)
    scales = np.maximum(np.mean(residuals**2 / shapes, axis=1), 1e-24 * size)
    weights = softmax(-np.log(scales[:, None] * shapes).sum(axis=1) / 2)
    return float(weights @ (scales * (1 - shares))), float(weights @ (scales * shares)) / size
