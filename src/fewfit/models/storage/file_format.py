"""Format 2 of the model file, key by key, as docs/model-file.md describes it.

The keys here are a promise to users. Classes and attributes may be renamed; keys may only be added.
"""

import os
from functools import partial
from typing import Any

from fewfit.data.structure import Structure
from fewfit.models.network import (
    Cubic,
)
from fewfit.models.response import Observed, Response
from fewfit.models.storage.archive import read_archive, write_archive
from fewfit.models.storage.codecs import (
    ARRAY,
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
from fewfit.models.verdict import Verdict

_OBSERVED = Record(Observed, **array_keys("X y rows"), errors=or_null(ARRAY), learned=or_null(ARRAY))
_RESPONSE = Record(Response, predictor=PREDICTOR, observed=_OBSERVED, verdict=VERDICT)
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


def _required_features(kind: str, model: Any) -> list[str]:
    """Those that an older reader must not ignore, because it would then give other answers."""
    is_table = kind == "table"
    predictors = [each.predictor for each in (model.responses if is_table else model.steps)]
    parts = (part for each in predictors for branch in each.network.branches for part in branch.parts)
    is_used = {
        # It would take a missing-value code for a value.
        "marks": any(column.format.marks for column in model.schema.columns),
        "cubic": any(isinstance(part, Cubic) for part in parts),
        # This stands for all that 0.3.0 added to the models of a log.
        "cycles": not is_table,
        # It would flag other rows as in range.
        "limits": any(each.region.limits or each.region.bend is not None for each in predictors),
        # Its search would move an input that cannot be set, or leave the plan.
        "structure": is_table and _binds_the_search(model.structure, model.verdict),
    }
    return [feature for feature in is_used if is_used[feature]]


def _binds_the_search(structure: Structure, verdict: Verdict) -> bool:
    return bool(structure.measured or structure.ranges or structure.constraints or verdict.questions)


def write_model(path: str | os.PathLike[str], kind: str, model: Any) -> None:
    record = by_kind(**{kind: Record(type(model), **_MODELS[kind])})
    write_archive(path, partial(record.write, model), _required_features(kind, model))


def read_model(path: str | os.PathLike[str], **classes: type) -> Any:
    """`classes` gives the class for each kind of model."""
    records = {kind: Record(make, **_MODELS[kind]) for kind, make in classes.items()}
    return read_archive(path, by_kind(**records).read)
