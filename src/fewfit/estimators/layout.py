"""A BP network's shape, and its weights as one flat vector: unit by unit, each with its bias last."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.estimators.parameters import one_of, one_or_two, optional, whole
from fewfit.messages import Message
from fewfit.models.network import Layered, Network

Hidden = int | tuple[int, ...] | None

HIDDEN = optional(one_or_two(whole(1)))
ACTIVATIONS = one_of("tanh", "sigmoid")

_USUAL_WEIGHTS = 400  # a default layer is narrowed to stay near this many, which bounds the time
# Tuned: benchmarks/corpus.py --constants varies this.
_OUTLIER_DISTANCE = 2.5  # times the median network's distance from its committee


@dataclass(frozen=True)
class Layout:
    sizes: tuple[int, ...]  # the inputs, each hidden layer, and 1
    activation: str = "tanh"

    @classmethod
    def of(cls, inputs: int, hidden: Hidden, activation: str = "tanh", extra_units: int = 5) -> "Layout":
        """`hidden` defaults to the rule of thumb sqrt(inputs + 1) + extra_units, less on wide tables."""
        if hidden is None:
            hidden = max(2, min(round(np.sqrt(inputs + 1)) + extra_units, _USUAL_WEIGHTS // (inputs + 2)))
        return cls((inputs, *map(int, np.atleast_1d(hidden)), 1), activation)

    @property
    def gain(self) -> float:
        """Both activations are gain·tanh(gain·z) + 1 − gain."""
        return 1.0 if self.activation == "tanh" else 0.5

    @property
    def n_weights(self) -> int:
        return sum((below + 1) * size for below, size in pairwise(self.sizes))

    def layers(self, weights: Array) -> list[Array]:
        """View the last axis as one (units × sources and bias) matrix for each layer."""
        shapes = [(size, below + 1) for below, size in pairwise(self.sizes)]
        pieces = np.split(weights, np.cumsum([rows * columns for rows, columns in shapes])[:-1], axis=-1)
        return [piece.reshape(*piece.shape[:-1], *shape) for piece, shape in zip(pieces, shapes, strict=True)]

    def input_groups(self) -> Indices:
        """Label each weight: 2 + the input that it reads, 1 for a first-layer bias, and 0 further up."""
        groups = np.zeros(self.n_weights)
        self.layers(groups)[0][:] = [*range(2, 2 + self.sizes[0]), 1]
        return groups.astype(np.intp)

    def xavier(self, count: int, rng: np.random.Generator) -> Array:
        """Draw weights uniform within ±sqrt(6 / (fan in + fan out)), and zero biases."""
        weights = rng.uniform(-1, 1, (count, self.n_weights))
        for layer in self.layers(weights):
            layer *= np.sqrt(6 / (sum(layer.shape[1:]) - 1))
            layer[..., -1] = 0
        return weights

    def nguyen_widrow(self, count: int, rng: np.random.Generator) -> Array:
        """Draw hidden units of norm 0.7·units^(1 / sources), with biases that spread them over [−1, 1]."""
        weights = self.xavier(count, rng)
        for layer in self.layers(weights)[:-1]:
            units, sources = layer.shape[1], layer.shape[2] - 1
            norm = 0.7 * units ** (1 / sources) / self.gain
            layer *= norm / np.linalg.norm(layer, axis=2, keepdims=True)
            layer[..., -1] = rng.uniform(-norm, norm, (count, units))
        return weights

    def part(self, weights: Array, share: float = 1.0) -> Layered:
        """The network, times `share`, in the fitted form. A sigmoid's gains move into the weights."""
        layers = self.layers(weights.astype(np.float64))
        for lower, upper in pairwise(layers):
            lower *= self.gain
            upper[:, -1] += (1 - self.gain) * upper[:, :-1].sum(axis=1)
            upper[:, :-1] *= self.gain
        layers[-1] *= share
        return Layered(
            tuple(layer[:, :-1].T.copy() for layer in layers), tuple(layer[:, -1].copy() for layer in layers)
        )

    def committee(self, weights: Array) -> list[Layered]:
        """Return parts that add up to the mean of the networks, one for each row of weights."""
        return [self.part(network, 1 / len(weights)) for network in weights]


def drop_outlying_networks(layout: Layout, weights: Array, Z: Array, rng: np.random.Generator) -> Array:
    """Drop networks that stray far from the others between the training rows, where no residual shows it."""
    first, second = Z[rng.integers(len(Z), size=(2, 200))]
    probes = first + rng.random((len(first), 1)) * (second - first)
    outputs = np.array([layout.part(network)(probes) for network in weights])
    distances = np.sqrt(((outputs - np.median(outputs, axis=0)) ** 2).mean(axis=1))
    return weights[distances <= _OUTLIER_DISTANCE * np.median(distances)]


def describe_layers(network: Network) -> tuple[Message, Hidden]:
    """Give the size of a BP network or committee in words, and as the parameter `hidden`."""
    (sizes,), count = network.sizes["layers"], network.sizes["networks"]
    layers, hidden = "-".join(map(str, sizes)), sizes[1] if len(sizes) == 3 else sizes[1:-1]
    if count > 1:
        return Message(
            "the mean of {count} networks with layers of {layers}", count=count, layers=layers
        ), hidden
    return Message("one network with layers of {layers}", layers=layers), hidden
