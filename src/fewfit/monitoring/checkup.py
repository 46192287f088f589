"""`fewfit.check`, as data: each response's new errors beside the promised ones, and the inputs that moved.

A refit is called for by a bias or a spread of errors that chance does not explain, and that matters. Errors
that lasted in training, as a batch's or a log's do, make a run of rows count as fewer. The latest rows are
judged by themselves too, since a long good past would hide a fault that has just begun.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtri

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit._utils.formatting import number
from fewfit.data.patterns import fingerprints, labels
from fewfit.messages import InputError, Message
from fewfit.models.forecaster import Forecaster
from fewfit.models.model import Model
from fewfit.models.predictor import Prediction, Predictor
from fewfit.models.response import Observed
from fewfit.models.steps import chronos
from fewfit.reading.cells import name_key
from fewfit.reading.raw import RawTable
from fewfit.runtime import collecting_notes, note, repeat, working
from fewfit.study.scores import rms

_FEWEST_ROWS = 5
_MOST_ORIGINS = 5000
_BIAS_MATTERS, _BIAS_DEVIATIONS = 0.75, 2.6  # in promised RMSEs, and in deviations of a steady batch's bias
_RATIO_MATTERS, _RATIO_CHANCE = 1.4, 0.01
_LATEST, _FAR = 7, 3.5  # rows, and their median error in promised RMSEs; benchmarks/checkup.py measures these


@dataclass(frozen=True, eq=False)
class Finding:
    """On one response."""

    name: str
    rows: Indices  # their numbers in the file
    actual: Array
    predicted: Prediction
    promised_rmse: float
    bias_limit: float
    rmse_limit: float

    @property
    def errors(self) -> Array:
        return self.actual - self.predicted.prediction

    @property
    def rmse(self) -> float:
        return rms(self.errors)

    @property
    def bias(self) -> float:
        """The mean of actual less predicted."""
        return float(self.errors.mean())

    @property
    def coverage(self) -> float:
        return float(np.mean((self.predicted.lower <= self.actual) & (self.actual <= self.predicted.upper)))

    @property
    def fault(self) -> Message | None:
        """One stray row does not call for a refit."""
        if len(others := np.delete(self.errors, np.abs(self.errors).argmax())) == 0:
            return None
        if abs(self.bias) > self.bias_limit and abs(np.median(self.errors)) > self.bias_limit / 2:
            return Message("“{name}” is off by {bias} on average", name=self.name, bias=number(self.bias, 3))
        if len(others) >= _LATEST and np.median(np.abs(self.errors[-_LATEST:])) > _FAR * self.promised_rmse:
            return Message("the latest values of “{name}” are far off", name=self.name)
        if rms(others) > self.rmse_limit:
            return Message(
                "the error of “{name}” is {ratio:.1f} times the promised one",
                name=self.name,
                ratio=self.rmse / (self.promised_rmse or 1e-300),
            )
        return None

    @property
    def stray(self) -> int | None:
        """The row that breaks the promise by itself."""
        is_broken = not self.fault and self.rmse > self.rmse_limit
        return int(self.rows[np.abs(self.errors).argmax()]) if is_broken else None

    def figures(self) -> dict[str, Any]:
        names = ("rmse", "promised_rmse", "bias", "coverage", "bias_limit", "rmse_limit")
        return {
            "holds": not self.fault,
            "rows": len(self.rows),
            "stray_row": self.stray,
            **{name: getattr(self, name) for name in names},
            "in_range": float(self.predicted.in_range.mean()),
        }


class Move(NamedTuple):
    """An input whose new values are unlike those in training."""

    name: str
    shift: float  # of its mean, in deviations of the training rows
    outside: float  # the share of rows beyond its training range, or in a new category


@dataclass(frozen=True, eq=False, repr=False)
class Checkup:
    """The result of `check`. `holds` is False if any response calls for a refit."""

    model: str
    data: str
    findings: tuple[Finding, ...]
    moved: tuple[Move, ...]
    notes: tuple[Message, ...]
    unchecked: tuple[str, ...]  # responses with too few new values

    def __repr__(self) -> str:
        return f"{self.sentence}\n{self.figures}"

    @property
    def holds(self) -> bool:
        return not any(each.fault for each in self.findings)

    @property
    def sentence(self) -> Message:
        if not self.holds:
            faults = [each.fault for each in self.findings if each.fault]
            return Message("Refit the model: {faults}.", faults=faults)
        exceptions = [
            Message("row {row} of “{name}” is far off, so check it", row=each.stray, name=each.name)
            for each in self.findings
            if each.stray is not None
        ]
        exceptions += [
            Message("“{name}” has too few new values to tell", name=name) for name in self.unchecked
        ]
        if exceptions:
            return Message("The model holds elsewhere, but {exceptions}.", exceptions=exceptions)
        return Message("The model holds: its errors on these rows are as promised, within chance.")

    @property
    def figures(self) -> pd.DataFrame:
        """One row for each response."""
        return pd.DataFrame.from_dict({each.name: each.figures() for each in self.findings}, orient="index")


@working(Message("Checking the model"))
def examine(model: Model | Forecaster, raw: RawTable) -> Checkup:
    with collecting_notes() as notes:
        repeat(*raw.notes, *model.cautions())
        findings, moved = _of_table(model, raw) if isinstance(model, Model) else _of_series(model, raw)
    # A few values can show that a model fails, but not that it holds.
    findings = [each for each in findings if len(each.rows) >= _FEWEST_ROWS or each.fault]
    if not findings:
        raise InputError(
            "A check takes at least {least} new rows with a measured “{name}”, and any history that they "
            "need.",
            least=_FEWEST_ROWS,
            name=model.schema.target,
        )
    checked = {each.name for each in findings}
    unchecked = tuple(target.name for target in model.schema.targets if target.name not in checked)
    return Checkup(model.name, raw.name, tuple(findings), tuple(moved), tuple(notes), unchecked)


def _of_table(model: Model, raw: RawTable) -> tuple[list[Finding], list[Move]]:
    X, findings, listed = model.schema.values(raw), [], set(map(name_key, raw.columns))
    for target, response in zip(model.schema.targets, model.responses, strict=True):
        if name_key(target.name) not in listed and len(model.responses) > 1:
            continue
        y, sides = model.schema.values(raw, [target])[:, 0], model.schema.sides(raw, [target])
        known, predicted = np.isfinite(y), response.predictor.predict(X)
        known &= ~_passed_over(known & _were_learned(response.observed, X, y))
        if sides is not None:  # a prediction on the stated side of a limit such as <0.01 is right
            y = np.where((predicted.prediction - y) * sides[:, 0] > 0, predicted.prediction, y)
        if known.any():
            found = Prediction._make(values[known] for values in predicted)
            findings.append(_finding(target.name, raw.rows[known], y[known], found, response.predictor))
    new = np.isin(raw.rows, [row for each in findings for row in each.rows])
    return findings, _moves(model.responses[0].predictor, X[new], model.schema.names) if findings else []


def _were_learned(seen: Observed, X: Array, y: Array) -> Flags:
    if seen.learned is not None:
        return np.isin(fingerprints(np.c_[X, y]), seen.learned)
    ours, theirs = np.split(labels(np.r_[np.c_[X, y], np.c_[seen.X, seen.y]]), [len(y)])
    return np.isin(ours, theirs)


def _passed_over(learned: Flags) -> Flags:
    if learned.any():
        note("Rows that the model was fitted on are not scored: {count}.", count=int(learned.sum()))
    return learned


def _of_series(model: Forecaster, raw: RawTable) -> tuple[list[Finding], list[Move]]:
    """A forecast is judged at its last step, and a soft sensor without the lab values that hide a drift."""
    series, step, ahead = model.read(raw), model.steps[-1], model.horizon * model.stride
    origins = np.arange(series.origin + 1)
    origins = origins[
        step.gather.is_whole(series, origins) & np.isfinite(series.at(origins, ahead, -1) - series.y[origins])
    ]
    if model.learned is None:
        note("This model file does not tell which rows it was fitted on, so give only later ones.")
    elif len(origins):
        origins = origins[~_passed_over(series.overlap(model.learned)[series.find(origins, ahead)])]
    if not len(origins := origins[-(chronos.MOST_ORIGINS if model.chronos else _MOST_ORIGINS) :]):
        return [], []
    X, targets = step.gather(series, origins), series.find(origins, ahead)
    predicted = (
        model.predict_from(series, origins, [model.horizon])[0] if ahead else step.predictor.predict(X)
    )
    names = [model.schema.columns[column].name for column in step.gather.columns]
    found = _finding(model.schema.target, series.rows[targets], series.y[targets], predicted, step.predictor)
    return [found], _moves(step.predictor, X, names)


def _finding(name: str, rows: Indices, actual: Array, predicted: Prediction, predictor: Predictor) -> Finding:
    promised = predictor.rmse
    count, tested, block_mean_errors = (
        len(actual),
        len(predictor.interval.scores),
        predictor.block_mean_errors,
    )
    # How far a steady batch's mean error strays, in RMSEs. Past the longest run seen, it falls as usual.
    strays = count**-0.5
    if block_mean_errors is not None:
        at = np.interp(np.log2(count), np.arange(len(block_mean_errors)), block_mean_errors)
        strays = max(strays, float(at) * min(1.0, 2 ** (len(block_mean_errors) - 1) / count) ** 0.5)
    bias_limit = max(_BIAS_MATTERS, _BIAS_DEVIATIONS * float(np.hypot(strays, tested**-0.5)))
    # Real errors have heavy tails, so two rows tell about as much as one.
    ratio = float(np.sqrt(fdtri(max(2, strays**-2 / 2), tested / 2, 1 - _RATIO_CHANCE)))
    return Finding(
        name, rows, actual, predicted, promised, bias_limit * promised, max(_RATIO_MATTERS, ratio) * promised
    )


def _moves(predictor: Predictor, X: Array, names: list[str]) -> list[Move]:
    """`names` are those of the columns that X's come from."""
    Z, region, source = predictor.encoder.transform(X), predictor.region, predictor.encoder.source
    shifts = region.scaled(Z).mean(axis=0)
    outside = ((region.floor > Z) | (region.ceiling < Z) | predictor.unseen(X)[:, source]).mean(axis=0)
    moved: dict[str, Move] = {}
    for at in np.argsort(-np.abs(shifts)):
        if abs(shifts[at]) > max(0.6, 3.3 / len(X) ** 0.5) or outside[at] > 0.2:
            moved.setdefault(name := names[source[at]], Move(name, float(shifts[at]), float(outside[at])))
    return list(moved.values())
