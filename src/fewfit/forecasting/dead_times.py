"""How late each input acts, and so which of its past values a soft sensor reads.

Each input is taken to act as a first-order lag after a dead time. Both are sought for one input after
another, on the changes between lab values, which a slow drift leaves alone.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # which loads scipy.signal on first use: a fit never needs it

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit.data.encoder import Encoder
from fewfit.data.patterns import filled, residuals, standardised
from fewfit.data.schema import Schema
from fewfit.data.time.series import Series
from fewfit.forecasting.linear import forward_ridge
from fewfit.models.steps.step import Gather
from fewfit.runtime import checkpoint

MOST_DEAD_TIME = 120
_TIME_CONSTANTS = (0, 1, 2, 4, 8, 16, 32)  # in steps
_DEPTHS = (6, 12, 24, 48)
_HANDICAPS = (1.0, 1.1, 1.05, 1.0, 1.15)  # on the errors of the delays' own lags, and of each depth
_MOST_LAGS = 200
_LATE, _LATE_SHARE = 30, 0.15  # a longer dead time must explain so much: slow inputs match any lag a little
_LAGS_EACH = 9
_ROWS = 3000
_EVIDENCE = 8.0  # the χ² that an effect needs, beyond what the best of so many tries gives by chance


class Delay(NamedTuple):
    dead_time: int
    time_constant: int

    @property
    def lags(self) -> set[int]:
        tail = np.geomspace(1, 1 + 3 * self.time_constant, _LAGS_EACH - 1).round().astype(int) - 1
        return set((self.dead_time + tail).tolist())


@dataclass(frozen=True, eq=False)
class SensorLags:
    dead_times: Array  # NaN for an input that shows no effect
    cells: Gather

    def gather(self, schema: Schema, known: tuple[str, ...], ahead: int) -> Gather:
        return self.cells


def choose_sensor_lags(series: Series, schema: Schema) -> SensorLags:
    """The lags that the delays call for, alone or with all up to a depth, as predicts later rows best."""
    rows = np.flatnonzero(np.isfinite(series.y))[-_ROWS:]
    deepest = min(MOST_DEAD_TIME, len(series.y) // 8)
    found = _responses(series, schema, rows, deepest)
    own = [{0} | (each.lags if each else set()) for each in found]
    choices, affordable = [own], min(_MOST_LAGS, len(rows)) // len(found)
    for depth in (depth for depth in _DEPTHS if depth <= deepest):
        choices.append([lags | set(evenly(depth + 1, max(2, affordable)).tolist()) for lags in own])
    gathers = list(map(_gather, choices))
    rows = rows[np.all([each.is_whole(series, rows) for each in gathers], axis=0)] if len(rows) else rows
    errors = [_error(each, series, schema, rows) for each in gathers] if len(rows) >= 10 else [0]
    dead_times = np.array([each.dead_time if each else np.nan for each in found])
    return SensorLags(dead_times, gathers[int(np.argmin(errors * np.array(_HANDICAPS[: len(errors)])))])


def _gather(lags: list[set[int]]) -> Gather:
    lags = [{0, 1}] if lags == [{0}] else lags  # an export needs a table of two or more
    offsets, columns = np.array(
        [(-lag, column) for column, each in enumerate(lags) for lag in sorted(each)]
    ).T
    return Gather(offsets.copy(), columns.copy(), np.zeros(len(offsets), bool))


def _error(gather: Gather, series: Series, schema: Schema, rows: Indices) -> float:
    """With some of the drift taken out, which would otherwise decide."""
    checkpoint()
    X = gather(series, rows)
    Z, y = standardised(Encoder.fit(gather.inputs(schema), X).transform(X)), series.y[rows]
    return forward_ridge(Z[1:] - 0.6 * Z[:-1], y[1:] - 0.6 * y[:-1]).squares


def _responses(series: Series, schema: Schema, rows: Indices, deepest: int) -> list[Delay | None]:
    earlier = series.find(rows[:, None], -np.arange(deepest + 1))
    # Across a gap, the last row before it stands in, so that short stretches count too.
    earlier = np.where(earlier < 0, np.maximum(rows[:, None] - np.arange(deepest + 1), 0), earlier)
    chosen: dict[int, tuple[Delay, Array]] = {}
    numeric = [at for at, column in enumerate(schema.inputs) if not column.categories]
    if len(rows) < 10:
        return [None] * len(schema.inputs)
    y, X = series.y[rows], standardised(filled(series.values[:, :-1]))
    smoothed = {
        at: np.array([_lagging(X[:, at], constant) for constant in _TIME_CONSTANTS]) for at in numeric
    }
    memory = 0.0
    for sweep in range(3):
        # First the strongest, so that a weak input does not take its place.
        for at in (
            sorted(numeric, key=lambda at: -_best(smoothed[at][:, earlier], y, [], memory)[0])
            if not sweep
            else numeric
        ):
            others = [values for other, (_, values) in chosen.items() if other != at]
            proof, response = _best(candidates := smoothed[at][:, earlier], y, others, memory)
            chosen.pop(at, None)
            if proof > _EVIDENCE + 2 * np.log(deepest + 1):
                chosen[at] = (
                    response,
                    candidates[_TIME_CONSTANTS.index(response.time_constant), :, response.dead_time],
                )
        left = residuals(y, np.column_stack([np.ones(len(y)), *(values for _, values in chosen.values())]))
        memory = float(np.clip(left[1:] @ left[:-1] / (left @ left + 1e-300), 0, 0.98))
    return [chosen[at][0] if at in chosen else None for at in range(len(schema.inputs))]


def _lagging(x: Array, constant: int) -> Array:
    kept = np.exp(-1 / constant) if constant else 0.0
    return scipy.signal.lfilter([1 - kept], [1, -kept], x, zi=[kept * x[0]])[0]


def _best(candidates: Array, y: Array, others: list[Array], memory: float) -> tuple[float, Delay]:
    """Of time constants × rows × dead times. The errors' `memory` is taken out, as Cochrane and Orcutt do."""
    checkpoint()
    known = np.column_stack([np.ones(len(y)), *others])
    basis = np.linalg.qr(known[1:] - memory * known[:-1])[0]
    y, tried = y[1:] - memory * y[:-1], candidates[:, 1:] - memory * candidates[:, :-1]
    y, explained = y - basis @ (basis.T @ y), basis.T @ tried
    whole = np.einsum("ijk,ijk->ik", tried, tried)
    left = np.maximum(whole - np.einsum("ijk,ijk->ik", explained, explained), 1e-12 * whole)
    shares = (y @ tried) ** 2 / (left + 1e-9) / (y @ y + 1e-300)
    shares[:, _LATE:] *= shares[:, _LATE:] > _LATE_SHARE
    constant, dead_time = np.unravel_index(shares.argmax(), shares.shape)
    return -len(y) * float(np.log1p(-min(shares.max(), 1 - 1e-12))), Delay(
        int(dead_time), _TIME_CONSTANTS[constant]
    )
