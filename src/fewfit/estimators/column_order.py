"""A fit takes the columns in an order that their values decide, so the table's own order changes nothing.

Otherwise random starting weights, and the inputs that a tree draws, would fall on other inputs.
"""

from dataclasses import replace

import numpy as np

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit.data.patterns import ranks
from fewfit.models.network import Cubic, Factored, Layered, Network, Part, Quadratic, Radial
from fewfit.models.scaling import Scaling


def order_by_values(X: Array) -> Indices:
    """Return the columns' positions. Ranks decide, so a change of units changes nothing either."""
    ranked = ranks(X[evenly(len(X), 1000)])
    return np.array(sorted(range(X.shape[1]), key=lambda at: (ranked[:, at].tobytes(), X[:, at].tobytes())))


def in_table_order(network: Network, order: Indices) -> Network:
    """Turn a network that takes X[:, order] into one that takes X."""
    back = np.argsort(order)
    branches = tuple(
        replace(
            branch,
            inputs=Scaling(*(values[back] for values in vars(branch.inputs).values())),
            parts=tuple(_reordered(part, back) for part in branch.parts),
        )
        for branch in network.branches
    )
    envelope = network.envelope
    return replace(
        network,
        branches=branches,
        envelope=envelope and replace(envelope, column=int(order[envelope.column])),
    )


def _reordered(part: Part, back: Indices) -> Part:
    match part:
        case Layered():
            return replace(part, weights=(part.weights[0][back], *part.weights[1:]))
        case Quadratic():
            return Quadratic(part.weights[np.ix_(back, back)])
        case Cubic():
            return replace(part, columns=np.argsort(back)[part.columns])
        case Radial():
            return replace(part, centres=part.centres.take(back, axis=1), widths=part.widths[back])
        case Factored():
            centres = part.centres.take(back, axis=1)
            return replace(part, centres=centres, widths=part.widths[back], depths=part.depths[back])
