"""The doubt about a cell that looks mistyped. typos.py has the rule that finds it."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from fewfit._utils.formatting import apart, number, some
from fewfit.data.dataset import Dataset
from fewfit.data.encoder import Encoder
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.typos import find_typos
from fewfit.data.schema import Column
from fewfit.messages import Message

_Cells = dict[int, tuple[float, tuple[float, ...]]]  # by the row in the file: its value, and `Typo.expected`


def doubt_typos(dataset: Dataset, settled: Collection[str]) -> list[Doubt]:
    """Raise a doubt for each column with a typo. The user has already spoken of the `settled` ones."""
    schema = dataset.schema
    found: dict[str, _Cells] = defaultdict(dict)
    encoder = Encoder.fit(schema.inputs, dataset.X)
    for data in (dataset.response(at) for at, each in enumerate(schema.targets) if not each.event):
        # A row that lacks an input may be missed by far for that reason alone.
        is_exact = ~np.isnan(data.X).any(axis=1) & (data.limit_sides == 0)
        for typo in find_typos(Z := encoder.transform(data.X), data.y, is_exact, data.ordered):
            name = data.schema.target if typo.input is None else schema.names[encoder.source[typo.input]]
            value = data.y[typo.row] if typo.input is None else Z[typo.row, typo.input]
            found[name].setdefault(int(data.rows[typo.row]), (float(value), typo.expected))
    explained = {row for name in schema.names if name not in settled for row in found[name]}
    for name in schema.responses:
        found[name] = {row: cell for row, cell in found[name].items() if row not in explained}
    return [
        _doubt(schema.column(name), dict(sorted(found[name].items())), name in schema.responses)
        for name in sorted(found)
        if found[name] and name not in settled
    ]


def _doubt(column: Column, cells: _Cells, is_result: bool) -> Doubt:
    name = column.name
    values, expected = zip(*cells.values(), strict=True)
    question = Message(
        "In “{name}”, is {values} (row {rows}) a typo, or a real value?",
        name=name,
        values=some(map(column.text, values), 5),
        rows=some(cells, 5),
    )
    if is_result:
        evidence = Message(
            "For that row's inputs, the other rows suggest about {values}.",
            values=some((number(column.shown(each), 3, zeros=False) for (each,) in expected), 5),
        )
    else:
        lows, highs = zip(*expected, strict=True)
        low, high = apart([column.shown(max(lows)), column.shown(min(highs))])
        evidence = Message(
            "The other values run from {low} to {high}. It would fit with its decimal point moved.",
            low=low,
            high=high,
        )
    shown = [float(f"{value:.12g}") for value in values]
    typo = Choice(Message("If a typo"), Message("A typo, so leave it out"), {"typo": {name: shown}})
    real = Choice(Message("If real"), Message("A real value"), {"typo": {name: []}})
    return Doubt("values", [name], question, evidence, (typo, real), typo, is_evident=True)
