"""Which past values a forecast reads, and which of them each of its linear members takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Schema
from fewfit.models import Gather
from fewfit.models.steps.cycle import Cycle

# The fewest values of a known input that are read, up to the time to be forecast. It is a choice, which
# allows for a few steps of dead time while a long horizon does not multiply the features.
_KNOWN_LAGS = 6

# Tuned: benchmarks/logs.py --constants varies these. They are the features of the seasonal members.
_DEVIATION_LAGS = (1, 2, 3, 6, 12)  # steps back at which its deviation from the seasonal profile is read
_MOST_SEASONAL_INPUTS = 12  # inputs whose deviation from their own profile is read too


class Order(NamedTuple):
    """How many of the latest values, of the target and of each input, an autoregression reads."""

    own: int
    inputs: int
    level: bool  # whether the target's level is an input too, as for a series that returns to a mean

    def contains(self, other: "Order") -> bool:
        return self != other and all(mine >= theirs for mine, theirs in zip(self, other, strict=True))

    @property
    def name(self) -> str:
        return f"lags-{self.own}-{self.inputs}{'-level' * self.level}"


class Cell(NamedTuple):
    """One input of a gather: a column's value at an offset from the origin, or its seasonal profile there."""

    offset: int
    column: int
    in_cycle: bool = False


WeightedSum = dict[Cell, float]


class LagSet(NamedTuple):
    """A ridge regression on some of a gather's inputs, and on weighted sums of them."""

    taken: Indices
    sums: Array  # the gather's inputs × features
    prior: Array  # the weights on the gather's inputs that its penalty shrinks it toward


@dataclass(frozen=True)
class Lags:
    """Earlier values enter as differences from the latest, which stay in range while a series trends."""

    orders: tuple[Order, ...]
    season: int = 0  # the cycle's period in rows, or 0 for none
    calendar: bool = False  # whether weekends are told from working days
    trending: tuple[int, ...] = ()  # inputs whose level is left out
    stride: int = 1  # rows from one value of the target to the next

    @property
    def own(self) -> int:
        return max((order.own for order in self.orders), default=0)

    @property
    def inputs(self) -> int:
        return max((order.inputs for order in self.orders), default=0)

    @property
    def level(self) -> bool:
        return any(order.level for order in self.orders)

    def gather(self, schema: Schema, known: tuple[str, ...], ahead: int) -> Gather:
        """`ahead` is in rows."""
        cells = self._cells(schema, known, ahead)
        offsets, columns, in_cycle = map(np.array, zip(*cells, strict=True))
        relative = np.array([self._is_relative(cell, schema, known) for cell in cells])
        cycle = Cycle.of(self.season, ahead, self.stride, self.calendar) if self.season else None
        return Gather(offsets, columns, relative, cycle, int(in_cycle.sum()))

    def members(self, schema: Schema, known: tuple[str, ...], ahead: int) -> dict[str, LagSet]:
        places = {cell: at for at, cell in enumerate(self._cells(schema, known, ahead))}

        def vector(weights: WeightedSum) -> Array:
            found = np.zeros(len(places))
            found[[places[cell] for cell in weights]] = list(weights.values())
            return found

        def member(taken: list[Cell], sums: list[WeightedSum], prior: WeightedSum) -> LagSet:
            positions = np.array([places[cell] for cell in dict.fromkeys(taken)], np.intp)
            columns = np.reshape(list(map(vector, sums)), (len(sums), len(places))).T
            return LagSet(positions, columns, vector(prior))

        found = {
            order.name: member(list(self._lagged_cells(order, schema, known, ahead)), [], {})
            for order in self.orders
        }
        profile, start = (Cell(offset, len(schema.inputs), in_cycle=True) for offset in (ahead, 0))
        for name, (taken, sums) in self._seasonal_members(schema, known, ahead).items():
            found[name] = member(taken, sums, {profile: 1})
            # With few rows a member stays near its prior. Far ahead, as from Sunday to Monday, the earlier
            # cycles' level is a better one than their change.
            if name == "cycle":
                found["cycle-level"] = member(taken, sums, {profile: 1, start: 1})
        return found

    def _cells(self, schema: Schema, known: tuple[str, ...], ahead: int) -> list[Cell]:
        """Every cell that a member reads, in the gather's order."""
        cells = {cell for order in self.orders for cell in self._lagged_cells(order, schema, known, ahead)}
        for taken, sums in self._seasonal_members(schema, known, ahead).values():
            cells.update(taken, *sums)
        target = len(schema.inputs)
        return sorted(
            cells, key=lambda cell: (cell.in_cycle, cell.column != target, cell.column, -cell.offset)
        )

    def _is_relative(self, cell: Cell, schema: Schema, known: tuple[str, ...]) -> bool:
        """A known input keeps its own values, since its effect may be curved."""
        column = schema.columns[cell.column]
        is_plain = bool(column.categories) or (column.name in known and cell.column not in self.trending)
        return cell.in_cycle or (bool(cell.offset) and not is_plain)

    def _lagged_cells(
        self, order: Order, schema: Schema, known: tuple[str, ...], ahead: int
    ) -> Iterator[Cell]:
        for back in range(0 if order.level else 1, order.own):
            yield Cell(-back * self.stride, len(schema.inputs))
        if not order.inputs:
            return
        past = range(1 - order.inputs, 1)
        future = range(max(0, ahead - max(order.inputs, _KNOWN_LAGS)) + 1, ahead + 1)
        for at, name in enumerate(schema.names):
            offsets = (*past, *future) if name in known else past
            yield from (Cell(offset, at) for offset in offsets if offset or at not in self.trending)

    def _seasonal_members(
        self, schema: Schema, known: tuple[str, ...], ahead: int
    ) -> dict[str, tuple[list[Cell], list[WeightedSum]]]:
        """Members that start from the seasonal profile, and forecast the deviation from it."""
        if not self.season:
            return {}
        target, stride = len(schema.inputs), self.stride

        def deviation(offset: int, column: int) -> WeightedSum:
            weights = {Cell(offset, column): 1.0, Cell(offset, column, in_cycle=True): -1.0}
            if not self._is_relative(Cell(offset, column), schema, known):
                weights[Cell(0, column)] = -1.0
            return weights

        profile = Cell(ahead, target, in_cycle=True)
        taken = [profile, Cell(0, target, in_cycle=True)]
        furthest = max(self.season / 2, stride)
        sums = [deviation(-back * stride, target) for back in _DEVIATION_LAGS if back * stride <= furthest]
        # The mean of its two neighbours smooths a noisy profile. A whole period ahead, one is not yet known.
        if ahead % self.season:
            neighbours = filter(None, (ahead - stride, ahead + stride))  # at offset 0, the change is zero
            sums.append({Cell(offset, target, in_cycle=True): 0.5 for offset in neighbours} | {profile: -1.0})

        numeric = [at for at, column in enumerate(schema.inputs) if not column.categories]
        planned = [at for at, name in enumerate(schema.names) if name in known]
        taken += [Cell(0, at, in_cycle=True) if at in numeric else Cell(ahead, at) for at in planned]
        sums += [deviation(ahead, at) for at in planned if at in numeric]
        members = {"cycle": (taken, sums)}
        if others := [at for at in numeric if at not in planned][:_MOST_SEASONAL_INPUTS]:
            members["cycle-inputs"] = (
                taken + [Cell(0, at, in_cycle=True) for at in others],
                sums + [deviation(-1, at) for at in others],
            )
        return members
