"""A fitted network as an equation and tables of weights, in the table's own units.

Each scaling is folded into the weights. A logarithm of an input or of the target stays in sight.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit.estimators.polynomials import Polynomial, Term, added, multiplied, of_part, polynomial_text
from fewfit.messages import Message
from fewfit.models.network import Layered, Network, Radial
from fewfit.models.scaling import Scaling

DIGITS = 15


@dataclass(frozen=True, eq=False)
class Equation:
    lines: Sequence[str | Message]  # the last gives the target
    tables: Sequence[pd.DataFrame] = ()  # for each hidden layer, with a row for each unit


@dataclass(frozen=True, eq=False)
class AffineInputs:
    """What a network reads is slope·feature + offset, where a feature is an input or its logarithm."""

    names: list[str]
    slopes: Array
    offsets: Array

    @classmethod
    def of(cls, inputs: list[str], scaling: Scaling) -> "AffineInputs":
        names, slopes, offsets = list(inputs), 1 / scaling.spread, -scaling.centre / scaling.spread
        for at in np.flatnonzero(scaling.bend):
            bend, spread, centre = scaling.bend[at], scaling.spread[at], scaling.centre[at]
            origin = centre - spread / bend
            shift = -np.sign(bend) * origin
            shown = (
                f" {'-' if shift < 0 else '+'} {abs(shift):.{DIGITS}g}"
                if abs(shift) > 1e-12 * abs(centre)
                else ""
            )
            names[at] = f"ln({'-' * int(bend < 0)}{inputs[at]}{shown})"
            slopes[at], offsets[at] = 1 / bend, np.log(abs(bend) / spread) / bend
        return cls(names, slopes, offsets)

    def expanded(self, polynomial: Polynomial) -> dict[Term, float]:
        """Rewrite a polynomial in what the network reads as one in the features."""
        read: list[Polynomial] = [
            {(): offset, (at,): slope}
            for at, (slope, offset) in enumerate(zip(self.slopes, self.offsets, strict=True))
        ]
        return added((x, multiplied(read[at] for at in term)) for term, x in polynomial.items())


def equation_of(network: Network, inputs: list[str], target: str) -> Equation | None:
    """Write out a polynomial, one network, or their sum. A committee or a blend is too long to print."""
    branch = network.branches[0]
    hidden = [part for part in branch.parts if of_part(part) is None]
    if len(network.branches) > 1 or network.envelope or len(hidden) > 1:
        return None
    features, scaling = AffineInputs.of(inputs, branch.inputs), branch.target
    centre, spread, bend = scaling.centre.item(), scaling.spread.item(), scaling.bend.item()
    # With t the sum of the parts, the target is centre + spread·t, or with a bend a + b·exp(bend·t).
    unit, level = (bend, 0.0) if bend else (spread, centre)
    polynomials = [(unit, found) for part in branch.parts if (found := of_part(part))]
    match hidden:
        case []:
            layers, units = Equation([]), ""
        case [Layered() as part]:
            level += unit * part.biases[-1].item()
            layers, units = _layers(part, features, unit), f" + Σ v*{'hg'[len(part.weights) - 2]}"
        case [Radial() as part]:
            layers, units = _radial_units(part, features, unit), " + Σ v*h"
        case _:
            return None
    total = (
        polynomial_text(features.expanded(added([*polynomials, (level, {(): 1})])), features.names, DIGITS)
        + units
    )
    if bend:
        total = polynomial_text({(): centre - spread / bend, (0,): spread / bend}, [f"exp({total})"], DIGITS)
    return Equation([*layers.lines, f"{target} = {total}"], layers.tables)


def _layers(part: Layered, features: AffineInputs, unit: float) -> Equation:
    weights = [features.slopes[:, None] * part.weights[0], *part.weights[1:-1]]
    biases = [part.biases[0] + features.offsets @ part.weights[0], *part.biases[1:-1]]
    tables, sources = [], features.names
    for letter, matrix, bias in zip("hg", weights, biases, strict=False):
        units = [f"{letter}{number}" for number in range(1, len(bias) + 1)]
        tables.append(pd.DataFrame(np.c_[bias, matrix.T], units, ["b", *sources]))
        sources = units
    tables[-1].insert(tables[-1].shape[1], "v", unit * part.weights[-1][:, 0], allow_duplicates=True)
    letters = list("hg"[: len(tables)])
    return Equation(
        [Message("{unit} = tanh(b + Σ column × its entry in the unit's row)", unit=letters)], tables
    )


def _radial_units(part: Radial, features: AffineInputs, unit: float) -> Equation:
    centres = (part.centres - features.offsets) / features.slopes
    rows = np.vstack(
        [np.r_[part.widths / np.abs(features.slopes), np.nan], np.c_[centres, unit * part.weights]]
    )
    units = ["σ", *(f"h{number}" for number in range(1, len(rows)))]
    lines: list[str | Message] = [
        Message("r = sqrt(Σ ((column − its entry in the unit's row) / σ)^2)"),
        "h = exp(-(r^2)/2)" if part.shape == "gaussian" else "h = (1 + r + r^2/3)*exp(-r)",
    ]
    return Equation(lines, [pd.DataFrame(rows, units, [*features.names, "v"])])
