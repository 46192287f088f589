"""Numbers that a category was never run at, though other categories were."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from fewfit.arrays import Array, Indices
from fewfit.models.margins import margins

_BY_CHANCE = 0.02  # that a category which was given out at random gets any limit


@dataclass(frozen=True)
class CategoryLimits:
    """One entry for each limit: where z[flag] equals `value`, z[column] lies between floor and ceiling."""

    flags: Indices
    values: Array
    columns: Indices
    floors: Array
    ceilings: Array

    @classmethod
    def fit(
        cls, Z: Array, categories: tuple[tuple[int, ...], ...], blocks: Indices, spread: Array
    ) -> "CategoryLimits | None":
        """A category gets the same margins around its own rows as the table gets around all."""
        numbers = np.delete(np.arange(Z.shape[1]), [flag for flags in categories for flag in flags])
        # One flag stands for two categories.
        levels = [
            (flag, value)
            for flags in categories
            for flag in flags
            for value in (1, 0)[: 1 + (len(flags) == 1)]
        ]
        ordered, found = np.sort(Z[:, numbers], axis=0), []
        for flag, value in levels if len(numbers) else ():
            if (rows := Z[:, flag] == value).sum() < 2:
                continue
            own = Z[rows][:, numbers]
            low, high = own.min(axis=0), own.max(axis=0)
            spanned = [
                x.searchsorted(b, "right") - x.searchsorted(a)
                for x, a, b in zip(ordered.T, low, high, strict=True)
            ]
            chance = _chance_of_span(np.array(spanned), len(own), len(Z))
            if (narrow := chance < _BY_CHANCE / len(numbers)).any():
                columns = numbers[narrow]
                below, above = margins(own[:, narrow], blocks[rows], spread[columns])
                rounding = 1e-9 * spread[columns]
                ends = low[narrow] - below - rounding, high[narrow] + above + rounding
                found.append(np.broadcast_arrays(flag, float(value), columns, *ends))
        return cls(*map(np.concatenate, zip(*found, strict=True))) if found else None

    def excess(self, Z: Array) -> Array:
        """Rows × limits: how far each is passed, in the input's units. It is 0 where a limit holds."""
        numbers = Z[:, self.columns]
        return (Z[:, self.flags] == self.values) * np.abs(numbers - numbers.clip(self.floors, self.ceilings))


def _chance_of_span(spanned: Indices, drawn: int, rows: int) -> Array:
    """That rows drawn at random lie within so many neighbours, in an input's order.

    With w spanned, k drawn and n rows, it is C(w, k)·(1 + (n − w)·k / w) / C(n, k).
    """
    inside = (
        gammaln(spanned + 1) - gammaln(spanned - drawn + 1) - gammaln(rows + 1) + gammaln(rows - drawn + 1)
    )
    return np.exp(inside) * (1 + (rows - spanned) * drawn / spanned)
