"""Plans the first runs of a study: `fewfit.design`."""

import math
import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from fewfit._utils.arguments import checked
from fewfit._utils.arrays import Array
from fewfit.data import Schema
from fewfit.data.infer.draft import MIN_ROWS
from fewfit.experiments.adequacy import note_inadequacy
from fewfit.experiments.classical import box_behnken, composite
from fewfit.experiments.factors import Factors, planned_inputs, read_factors
from fewfit.experiments.filling import space_filling
from fewfit.experiments.orthogonal import MOST_ARRAY_RUNS, arrays_for
from fewfit.messages import InputError, Message, Setting
from fewfit.optimizer.space import Space
from fewfit.optimizer.tables import settings_frame
from fewfit.output.spreadsheets import write_table
from fewfit.reading.cells import name_key
from fewfit.reading.plan_sheet import PLAN_SHEET, RunPlan
from fewfit.report.predictions import with_percentages
from fewfit.runtime import note, working

KINDS = ("space-filling", "box-behnken", "composite", "orthogonal")
MOST_RUNS = 1000
_SHARES = (0, 0.5, 1)  # of a range, at which an orthogonal array sets it
# For each classical design: its coded runs, and the fewest and most factors.
_CLASSICAL = {"box-behnken": (box_behnken, 3, 7), "composite": (composite, 2, 7)}


@checked
@working(Message("Planning the runs"))
def design(
    input: Factors,
    response: str | Sequence[str] = (),
    *,
    runs: int | None = None,
    kind: str = "space-filling",
    require: str | Sequence[str] = (),
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Plan the first runs of a study, in random order, with blank columns for their results.

    Parameters
    ----------
    input : dict or list of str
        Such as {"temp": (60, 90), "dose": (0.01, 100, "log"), "passes": (1, 5, "int"), "solvent": ["water",
        "ethanol"]}. A tuple is a range, and a list holds categories. Or as on the command line: "temp=60:90".
    response : str or list of str
        The names of the blank columns. The default is one, called "result".
    runs : int, optional
        By default four for each input, and at least 12. A classical design adds or drops centre runs. An
        orthogonal array is replaced by a larger one, or repeated.
    kind : {"space-filling", "box-behnken", "composite", "orthogonal"}
        An orthogonal array takes the levels of a list, such as [60, 70, 80], and three levels of a range.
    require : str or list of str
        Linear constraints, such as the sum of a mixture: "a + b + c = 100".
    seed : int, default=0
        The same seed gives the same runs, in the same order.
    out : path, optional
        An .xlsx or .csv file to write. A workbook remembers the plan, as the frame does in its `attrs`.
    """
    require = [require] if isinstance(require, str) else require
    inputs, space, listed = read_factors(input, require, lists_are_levels=kind == "orthogonal")
    responses = [response] if isinstance(response, str) else response
    responses = [name.strip() for name in responses] or ["result"]
    names = [*(column.name for column in inputs), *responses]
    if "" in names or len(set(map(name_key, names))) < len(names):
        raise InputError("Every input and response needs a name of its own.")
    if kind not in KINDS:
        raise InputError("{name} must be one of: {choices}.", name=Setting("kind"), choices=KINDS)
    if runs is not None and runs not in range(MIN_ROWS, MOST_RUNS + 1):
        raise InputError(
            "{name} takes a whole number from {low} to {high}.",
            name=Setting("runs"),
            low=MIN_ROWS,
            high=MOST_RUNS,
        )
    rng = np.random.default_rng(abs(seed))
    usual = max(12, 4 * len(inputs), *(2 * len(each.categories) for each in inputs))
    if kind == "orthogonal":
        X = _orthogonal(space, listed, runs)
    else:
        X = _classical(space, kind, runs) if kind in _CLASSICAL else space_filling(space, runs or usual, rng)
    if kind != "space-filling" and not space.allows(X).all():
        raise InputError(
            "Some runs of a {kind} design break the constraints. {setting.kind:space-filling} keeps to them.",
            kind=kind,
        )
    X = space.tidy(X) if kind in _CLASSICAL else X
    frame = settings_frame(inputs, rng.permutation(X))
    if kind != "orthogonal":
        note_inadequacy(inputs, space, X, is_for_quadratic=kind in _CLASSICAL)
    if "run" not in map(name_key, names):
        frame.insert(0, "Run", np.arange(1, len(X) + 1))
    frame[responses] = np.nan
    frame.attrs[PLAN_SHEET] = RunPlan(planned_inputs(inputs, space), tuple(responses), tuple(require)).rows()
    if out is not None:
        write_table(with_percentages(frame, Schema(inputs, ())), Path(out).expanduser(), responses)
    return frame


def _classical(space: Space, kind: str, runs: int | None) -> Array:
    """No run leaves the ranges, so a composite design's axial runs lie at their ends."""
    (make, fewest, most), numeric = _CLASSICAL[kind], ~space.categorical
    if not fewest <= (factors := int(numeric.sum())) <= most:
        raise InputError(
            "A {kind} design takes {fewest} to {most} inputs that are numbers.",
            kind=kind,
            fewest=fewest,
            most=most,
        )
    blocks = math.prod(int(count) + 1 for count in space.high[space.categorical])
    outer = len(make(factors, 0))
    if (runs and (runs % blocks or runs // blocks <= outer)) or blocks * outer > MOST_RUNS:
        raise InputError(
            "This design needs {least} runs or more, in steps of {step}, and at most {most}.",
            least=blocks * (outer + 1),
            step=blocks,
            most=MOST_RUNS,
        )
    coded = make(factors, runs // blocks - outer) if runs else make(factors)
    shares = np.zeros((len(coded), len(numeric)))
    shares[:, numeric] = (1 + coded / coded.max()) / 2
    X = np.tile(space.at(shares), (blocks, 1))
    labels = list(product(*(range(int(count) + 1) for count in space.high[space.categorical])))
    X[:, space.categorical] = np.repeat(labels, len(coded), axis=0)
    X[:, space.discrete] = X[:, space.discrete].round()
    return X


def _orthogonal(space: Space, listed: list[Array], runs: int | None) -> Array:
    spread = space.at(np.outer(_SHARES, np.ones(len(listed))))
    spread = space.tidy(np.where(space.discrete, spread.round(), spread))
    levels = [own if len(own) else np.unique(x) for own, x in zip(listed, spread.T, strict=True)]
    counts = list(map(len, levels))
    if not (arrays := arrays_for(counts)):
        raise InputError(
            "No orthogonal array of up to {most} runs holds factors with these numbers of levels: {counts}. "
            "List fewer levels, or use {setting.kind:space-filling}.",
            most=MOST_ARRAY_RUNS,
            counts=counts,
        )
    exact = [each for each in arrays if len(each) == runs]
    if not (fitting := exact or [each for each in arrays if (runs or 0) % len(each) == 0]):
        raise InputError(
            "For these factors, {setting.runs} must be one of these, or a multiple: {sizes}.",
            sizes=sorted(set(map(len, arrays))),
        )
    array, repeats = fitting[0], (runs or len(fitting[0])) // len(fitting[0])
    note("These runs are the orthogonal array L{size}.", size=len(array))
    if len(array) * repeats - 1 == sum(counts) - len(counts):
        note(
            "It leaves no run to measure the noise, so only an effect far above the others can be "
            "significant. For a real test, set {setting.runs} to {twice}.",
            twice=2 * len(array),
        )
    return np.tile(
        np.column_stack([own[codes] for own, codes in zip(levels, array.T, strict=True)]), (repeats, 1)
    )
