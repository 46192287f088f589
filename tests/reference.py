"""Plain NumPy BP, written from the textbook, that the compiled kernels are held against."""

from itertools import pairwise

import numpy as np
from scipy.special import expit


def unpack(sizes, w):
    layers, start = [], 0
    for below, size in pairwise(sizes):
        layers.append(w[start : start + size * (below + 1)].reshape(size, below + 1))
        start += size * (below + 1)
    return layers


def forward(sizes, w, X, activation="tanh"):
    """Each layer's inputs, with a column of ones, and the output."""
    signals, signal = [], X
    for layer in unpack(sizes, w):
        signals.append(np.column_stack([signal, np.ones(len(X))]))
        z = signals[-1] @ layer.T
        signal = np.tanh(z) if activation == "tanh" else expit(z)
    return signals, z[:, 0]


def jacobian(sizes, w, X, activation="tanh"):
    signals, output = forward(sizes, w, X, activation)
    delta, blocks = np.ones((len(X), 1)), []
    for layer, signal in zip(unpack(sizes, w)[::-1], signals[::-1], strict=True):
        blocks.append((delta[:, :, None] * signal[:, None, :]).reshape(len(X), -1))
        a = signal[:, :-1]
        delta = delta @ layer[:, :-1] * (1 - a**2 if activation == "tanh" else a * (1 - a))
    return np.hstack(blocks[::-1]), output


def descend(sizes, w, X, y, epochs, rate, momentum, activation="tanh"):
    velocity = np.zeros_like(w)
    for _ in range(epochs):
        J, output = jacobian(sizes, w, X, activation)
        velocity = momentum * velocity - rate * 2 * J.T @ (output - y) / len(y)
        w = w + velocity
    return w


def marquardt(sizes, w, X, y, epochs, activation="tanh", down=0.1, up=10.0, penalty=0.0, warm_up=np.inf):
    """Minimise b·Ed + a·Ew, re-estimating a and b as trainbr does after `warm_up` epochs."""
    mu, a, b, identity = 1e-3, penalty, 1.0, np.eye(len(w))
    for epoch in range(epochs):
        J, output = jacobian(sizes, w, X, activation)
        e, H = y - output, J.T @ J
        if epoch >= warm_up:
            g = len(w) - a * np.trace(np.linalg.inv(b * H + a * identity))
            a, b = g / (2 * w @ w), (len(y) - g) / (2 * e @ e)
        while mu <= 1e10:
            trial = w + np.linalg.solve(H + (a / b + mu) * identity, J.T @ e - a / b * w)
            after = y - forward(sizes, trial, X, activation)[1]
            if b * after @ after + a * trial @ trial < b * e @ e + a * w @ w:
                w, mu = trial, mu * down
                break
            mu *= up
    return w
