"""Which past values a forecast reads, and which of them each of its linear members takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Schema
from fewfit.models import Gather
from fewfit.models.steps.cycle import Cycle

_PLAN_DEPTH = 6  # the values of a known input that are read, up to the time to be forecast
_DEPARTURES = (1, 2, 3, 6, 12)  # the steps back at which the target is compared with earlier cycles
_MOST_COMPARED = 12  # inputs that are compared too


class Depth(NamedTuple):
    """An autoregression: how many of the latest values it reads."""

    own: int
    inputs: int
    level: bool  # whether the target's level is an input too, as for a series that returns to a mean

    def holds(self, other: "Depth") -> bool:
        return self != other and all(mine >= theirs for mine, theirs in zip(self, other, strict=True))

    @property
    def name(self) -> str:
        return f"lags-{self.own}-{self.inputs}{'-level' * self.level}"


class Cell(NamedTuple):
    offset: int
    column: int
    in_cycle: bool = False


class LagSet(NamedTuple):
    """A ridge regression on some of a gather's inputs, and on sums of them."""

    taken: Indices
    sums: Array  # the gather's inputs × features
    baseline: Array  # the sum that it starts from, and that its penalty pulls it back to


@dataclass(frozen=True)
class Lags:
    """Earlier values enter as differences from the latest, which stay in range while a series trends."""

    depths: tuple[Depth, ...]
    season: int = 0  # the cycle's period in rows, or 0 for none
    calendar: bool = False  # whether weekends are told from working days
    trending: tuple[int, ...] = ()  # inputs whose level is left out
    stride: int = 1  # rows from one value of the target to the next

    @property
    def own(self) -> int:
        return max((depth.own for depth in self.depths), default=0)

    @property
    def inputs(self) -> int:
        return max((depth.inputs for depth in self.depths), default=0)

    @property
    def level(self) -> bool:
        return any(depth.level for depth in self.depths)

    def gather(self, schema: Schema, known: tuple[str, ...], ahead: int) -> Gather:
        """`ahead` is in rows."""
        cells = self._cells(schema, known, ahead)
        offsets, columns, in_cycle = map(np.array, zip(*cells, strict=True))
        relative = np.array([self._is_relative(cell, schema, known) for cell in cells])
        cycle = Cycle.of(self.season, ahead, self.stride, self.calendar) if self.season else None
        return Gather(offsets, columns, relative, cycle, int(in_cycle.sum()))

    def members(self, schema: Schema, known: tuple[str, ...], ahead: int) -> dict[str, LagSet]:
        places = {cell: at for at, cell in enumerate(self._cells(schema, known, ahead))}

        def vector(weights: dict[Cell, float]) -> Array:
            found = np.zeros(len(places))
            found[[places[cell] for cell in weights]] = list(weights.values())
            return found

        def member(taken: list[Cell], sums: list[dict[Cell, float]], baseline: dict[Cell, float]) -> LagSet:
            columns = np.reshape(list(map(vector, sums)), (len(sums), len(places))).T
            return LagSet(
                np.array([places[cell] for cell in dict.fromkeys(taken)], np.intp), columns, vector(baseline)
            )

        found = {
            depth.name: member(list(self._lagged(depth, schema, known, ahead)), [], {})
            for depth in self.depths
        }
        for name, (taken, sums) in self._of_cycle(schema, known, ahead).items():
            found[name] = member(taken, sums, {Cell(ahead, len(schema.inputs), True): 1})
        return found

    def _cells(self, schema: Schema, known: tuple[str, ...], ahead: int) -> list[Cell]:
        cells = {cell for depth in self.depths for cell in self._lagged(depth, schema, known, ahead)}
        for taken, sums in self._of_cycle(schema, known, ahead).values():
            cells |= {*taken, *(cell for each in sums for cell in each)}
        target = len(schema.inputs)
        return sorted(
            cells, key=lambda cell: (cell.in_cycle, cell.column != target, cell.column, -cell.offset)
        )

    def _is_relative(self, cell: Cell, schema: Schema, known: tuple[str, ...]) -> bool:
        """A plan keeps its own values, since its effect may be curved."""
        column = schema.columns[cell.column]
        is_plain = bool(column.categories) or (column.name in known and cell.column not in self.trending)
        return cell.in_cycle or (bool(cell.offset) and not is_plain)

    def _lagged(self, depth: Depth, schema: Schema, known: tuple[str, ...], ahead: int) -> Iterator[Cell]:
        for back in range(not depth.level, depth.own):
            yield Cell(-back * self.stride, len(schema.inputs))
        for at, name in enumerate(schema.names if depth.inputs else ()):
            planned = (
                range(max(0, ahead - max(depth.inputs, _PLAN_DEPTH)) + 1, ahead + 1) if name in known else ()
            )
            offsets = (*range(1 - depth.inputs, 1), *planned)
            yield from (Cell(offset, at) for offset in offsets if offset or at not in self.trending)

    def _of_cycle(
        self, schema: Schema, known: tuple[str, ...], ahead: int
    ) -> dict[str, tuple[list[Cell], list[dict[Cell, float]]]]:
        """Members that start from the course of earlier cycles, and forecast the departure from it."""
        if not self.season:
            return {}
        target, step = len(schema.inputs), self.stride

        def departure(offset: int, column: int) -> dict[Cell, float]:
            weights = {Cell(offset, column): 1.0, Cell(offset, column, True): -1.0}
            return (
                weights
                if self._is_relative(Cell(offset, column), schema, known)
                else weights | {Cell(0, column): -1.0}
            )

        taken = [
            Cell(ahead, target, True),
            Cell(0, target, True),
            Cell(-step, target),
            Cell(-3 * step, target),
        ]
        sums = [
            departure(-back * step, target)
            for back in _DEPARTURES
            if 2 * back * step <= max(self.season, 2 * step)
        ]
        if ahead % self.season:  # its neighbours smooth a noisy course, unless one is yet to come
            sums.append(
                {Cell(ahead + side * step, target, True): 0.5 for side in (-1, 1) if ahead + side * step}
                | {taken[0]: -1.0}
            )
        numbers = [at for at, column in enumerate(schema.inputs) if not column.categories]
        planned = [at for at, name in enumerate(schema.names) if name in known]
        taken += [Cell(0, at, True) if at in numbers else Cell(ahead, at) for at in planned]
        sums += [departure(ahead, at) for at in planned if at in numbers]
        others = [at for at in numbers if at not in planned][:_MOST_COMPARED]
        with_inputs = (
            [*taken, *(Cell(0, at, True) for at in others)],
            [*sums, *(departure(-1, at) for at in others)],
        )
        return {"cycle": (taken, sums)} | ({"cycle-inputs": with_inputs} if others else {})
