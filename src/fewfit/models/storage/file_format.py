"""Format 2 of the model file, key by key, as docs/model-file.md describes it.

The keys here are a promise to users. Classes and attributes may be renamed; keys may only be added.
"""

import os
from functools import partial
from typing import Any

from fewfit.models.response import BandTuning, Observed, Response
from fewfit.models.storage.archive import read_archive, write_archive
from fewfit.models.storage.codecs import (
    ARRAY,
    NUMBER,
    TEXT,
    Record,
    array_keys,
    by_kind,
    many,
    or_null,
)
from fewfit.models.storage.predictor_keys import PREDICTOR
from fewfit.models.storage.series_keys import FORECAST, SENSOR
from fewfit.models.storage.table_keys import SCHEMA, SHEET, STRUCTURE, VERDICT

_OBSERVED = Record(
    Observed, **array_keys("X y rows"), errors=or_null(ARRAY), learned=or_null(ARRAY), sides=or_null(ARRAY)
)
_BAND = Record(BandTuning, proportional=many(NUMBER), gap_factor=NUMBER, most_parameters=NUMBER)
_RESPONSE = Record(Response, predictor=PREDICTOR, observed=_OBSERVED, verdict=VERDICT, band=_BAND)
_MODELS: dict[str, dict[str, Any]] = {
    "table": {
        "name": TEXT,
        "schema": SCHEMA,
        "responses": many(_RESPONSE),
        "sheet": or_null(SHEET),
        "structure": STRUCTURE,
    },
    "forecast": FORECAST,
    "sensor": SENSOR,
}


def write_model(path: str | os.PathLike[str], kind: str, model: Any) -> None:
    record = by_kind(**{kind: Record(type(model), **_MODELS[kind])})
    has_blank = any(column.blank is not None for column in model.schema.columns)
    has_formula = kind == "table" and any(each.predictor.network.formula for each in model.responses)
    features = ["distribution", *["blank"] * has_blank, *["formula"] * has_formula]
    features += ["event"] * any(column.event is not None for column in model.schema.targets)
    write_archive(path, partial(record.write, model), features)


def read_model(path: str | os.PathLike[str], **classes: type) -> Any:
    """`classes` gives the class for each kind of model."""
    records = {kind: Record(make, **_MODELS[kind]) for kind, make in classes.items()}
    return read_archive(path, by_kind(**records).read)
