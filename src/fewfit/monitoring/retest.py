"""`fewfit.check`, as data: the performance on each response, and the inputs that have drifted."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit._utils.display import Displayed
from fewfit._utils.formatting import some
from fewfit.messages import InputError, Message
from fewfit.models.forecaster import Forecaster
from fewfit.models.model import Model
from fewfit.models.predictor import Prediction, Predictor
from fewfit.monitoring.event_performance import EventPerformance
from fewfit.monitoring.performance import Performance
from fewfit.reading.cells import name_key
from fewfit.reading.raw import RawTable
from fewfit.runtime import collecting_notes, note, repeat, working

_FEWEST_ROWS = 5  # a choice: fewer can show that a model fails, but not that it holds
_MOST_ORIGINS = 5000  # the latest ones; bounds the time
# Choices of when an input has moved: by its mean, in spreads, or by the share of its rows that are outside.
_SHIFT_MATTERS, _OUTSIDE_MATTERS = 0.6, 0.2
_SAME_TABLE = 0.95  # a choice: the share of rows that must equal the training rows of their numbers
_SHIFT_Z = 3.3  # a normal variable passes ±3.3 once in a thousand times


class Move(NamedTuple):
    """An input whose new values are unlike those in training."""

    name: str
    shift: float  # of its mean, in standard deviations of the training rows
    outside: float  # the share of rows beyond its training range, or in a new category


@dataclass(frozen=True, eq=False, repr=False)
class Retest(Displayed):
    """The result of `check`. `holds` is False if any response calls for a refit."""

    model: str
    data: str
    performances: tuple[Performance, ...]
    moved: tuple[Move, ...]
    notes: tuple[Message, ...]
    unchecked: tuple[str, ...]  # responses with too few new values

    @property
    def holds(self) -> bool:
        return not any(each.fault for each in self.performances)

    @property
    def sentence(self) -> Message:
        if not self.holds:
            faults = [each.fault for each in self.performances if each.fault]
            return Message("Refit the model: {faults}.", faults=faults)
        exceptions = [
            Message("row {row} of “{name}” is an outlier, so check it", row=each.outlier, name=each.name)
            for each in self.performances
            if each.outlier is not None
        ]
        exceptions += [
            Message("“{name}” has too few new values to be checked", name=name) for name in self.unchecked
        ]
        if exceptions:
            return Message("The model holds elsewhere, but {exceptions}.", exceptions=exceptions)
        return Message("The model holds: its errors on these rows are no larger than expected.")

    @property
    def figures(self) -> pd.DataFrame:
        """One row for each response."""
        return pd.DataFrame.from_dict(
            {each.name: each.figures() for each in self.performances}, orient="index"
        )


class _Scored(NamedTuple):
    performances: list[Performance]
    moved: list[Move]
    learned: int  # the number of rows that were left out, because the model was fitted on them


@working(Message("Checking the model"))
def examine(model: Model | Forecaster, raw: RawTable) -> Retest:
    with collecting_notes() as notes:
        repeat(*raw.notes, *model.cautions())
        scored = _of_table(model, raw) if isinstance(model, Model) else _of_series(model, raw)
        if scored.learned:
            note("Rows that the model was fitted on are not scored: {count}.", count=scored.learned)
    performances = [each for each in scored.performances if each.telling_rows >= _FEWEST_ROWS or each.fault]
    if not performances and any(len(each.rows) >= _FEWEST_ROWS for each in scored.performances):
        raise InputError(
            "These rows cannot test the model: they are limits that the results were sure to pass."
        )
    if not performances:
        raise _too_few_rows(model.schema.target, scored.learned)
    checked = {each.name for each in performances}
    unchecked = tuple(target.name for target in model.schema.targets if target.name not in checked)
    return Retest(model.name, raw.name, tuple(performances), tuple(scored.moved), tuple(notes), unchecked)


def _too_few_rows(name: str, learned: int) -> InputError:
    if learned:
        return InputError(
            "The model was fitted on {count} of these rows, so they cannot test it. "
            "Give at least {least} newer rows in which “{name}” was measured.",
            count=learned,
            least=_FEWEST_ROWS,
            name=name,
        )
    return InputError(
        "A check needs at least {least} new rows in which “{name}” was measured. "
        "For a model of a log, also give the rows before them.",
        least=_FEWEST_ROWS,
        name=name,
    )


def _of_table(model: Model, raw: RawTable) -> _Scored:
    X, performances, listed = model.values(raw, model.schema.inputs), [], set(map(name_key, raw.columns))
    learned = np.zeros(len(X), bool)
    for target, response in zip(model.schema.targets, model.responses, strict=True):
        if name_key(target.heading) not in listed and len(model.schema.results) > 1:
            continue
        y, sides = model.values(raw, [target])[:, 0], model.schema.sides(raw, [target])
        is_old, predictor = response.observed.includes(X, y), response.predictor
        if target.event and len(np.unique(seen := response.observed.X, axis=0)) < len(seen):
            # At a setting that is repeated, a new result often equals an old one by chance.
            is_old &= np.isin(raw.rows, response.observed.rows)
            is_old &= is_old.sum() >= _SAME_TABLE * min(len(seen), len(y))
        learned |= is_old
        known, expected = np.isfinite(y) & ~is_old, predictor.distribution(X)
        if (undefined := known & np.isnan(expected.prediction)).any():
            note(
                "The formula cannot be computed for these rows, so they are left out: {rows}.",
                rows=some(raw.rows[undefined], 8),
            )
            known &= ~undefined
        limits = np.zeros(len(y), np.intp) if sides is None else sides[:, 0]
        if known.any():
            predicted = Prediction.of(expected[known], predictor.in_range(X[known]))
            parts = (
                target,
                raw.rows[known],
                y[known],
                limits[known],
                predicted,
                expected[known],
                predictor,
            )
            trials = target.event.trial_counts(raw)[known] if target.event else None
            performances.append(Performance(*parts) if trials is None else EventPerformance(*parts, trials))
    new = np.isin(raw.rows, [row for each in performances for row in each.rows])
    moved = _moves(model.responses[0].predictor, X[new], model.schema.names) if performances else []
    return _Scored(performances, moved, int(learned.sum()))


def _of_series(model: Forecaster, raw: RawTable) -> _Scored:
    """A forecast is judged at its last step. A soft sensor gets no lab values, which would hide a drift."""
    series, step, ahead = model.read(raw), model.steps[-1], model.horizon * model.stride
    origins = np.arange(series.origin + 1)
    is_measured = np.isfinite(series.at(origins, ahead, -1) - series.y[origins])
    origins = origins[step.gather.is_whole(series, origins) & is_measured]
    learned = 0
    if model.learned is None:
        note("This model file does not record its training rows. Give only rows that were measured later.")
    elif len(origins):
        is_old = series.overlap(model.learned)[series.find(origins, ahead)]
        origins, learned = origins[~is_old], int(is_old.sum())
    origins = origins[-(model.pretrained.most_origins if model.pretrained else _MOST_ORIGINS) :]
    if not len(origins):
        return _Scored([], [], learned)
    X, targets = step.gather(series, origins), series.find(origins, ahead)
    if ahead:
        (predicted,) = model.predict_from(series, origins, [model.horizon])
        unwidened = replace(model, adaptation=None, pretrained=None)
        expected = unwidened.distributions(series, origins, [model.horizon])[0][0].moved(predicted.prediction)
    else:
        expected = step.predictor.distribution(X)
        predicted = Prediction.of(expected, step.predictor.in_range(X))
    names = [model.schema.columns[column].name for column in step.gather.columns]
    rows, y, sides = series.rows[targets], series.y[targets], np.zeros(len(targets), np.intp)
    found = Performance(model.schema.targets[0], rows, y, sides, predicted, expected, step.predictor)
    return _Scored([found], _moves(step.predictor, X, names), learned)


def _moves(predictor: Predictor, X: Array, names: list[str]) -> list[Move]:
    """Find the inputs that have moved, the furthest first. `names` has a name for each column of X."""
    Z, region, source = predictor.encoder.transform(X), predictor.region, predictor.encoder.source
    shifts = region.scaled(Z).mean(axis=0)
    outside = ((region.floor > Z) | (region.ceiling < Z) | predictor.unseen(X)[:, source]).mean(axis=0)
    moved: dict[str, Move] = {}
    for at in np.argsort(-np.abs(shifts)):
        if abs(shifts[at]) > max(_SHIFT_MATTERS, _SHIFT_Z / len(X) ** 0.5) or outside[at] > _OUTSIDE_MATTERS:
            name = names[source[at]]
            moved.setdefault(name, Move(name, float(shifts[at]), float(outside[at])))
    return list(moved.values())
