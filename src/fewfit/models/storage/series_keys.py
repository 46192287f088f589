"""The file's keys for a forecaster and a soft sensor."""

from fewfit.data import Clock
from fewfit.data.time.shifts import Shifts
from fewfit.models.steps.adaptation import Adaptation
from fewfit.models.steps.chronos import Chronos
from fewfit.models.steps.cycle import Cycle
from fewfit.models.steps.drift import Drift
from fewfit.models.steps.spread import Spread
from fewfit.models.steps.step import Filter, Gather, Step
from fewfit.models.storage.codecs import (
    ARRAY,
    FLAG,
    NUMBER,
    TEXT,
    WHOLE,
    Record,
    array_keys,
    by_name,
    choice,
    many,
    or_null,
)
from fewfit.models.storage.predictor_keys import PREDICTOR
from fewfit.models.storage.table_keys import SCHEMA, VERDICT
from fewfit.models.uncertainty.alarm import Alarm

_TIME_UNIT = choice("second", "weekday", "month", "number")
_SHIFTS = Record(Shifts, logged=ARRAY, phase=NUMBER)
_CLOCK = Record(
    Clock,
    column=TEXT,
    unit=_TIME_UNIT,
    step=NUMBER,
    date_order=TEXT,
    shifts=or_null(_SHIFTS),
    uneven=FLAG,
    local=FLAG,
    every=or_null(NUMBER),
)
_CYCLE = Record(
    Cycle,
    **array_keys("starts priors recent fading"),
    days=or_null(ARRAY),
    lead=NUMBER,
    sharpness=NUMBER,
    other_day=NUMBER,
    level_discount=NUMBER,
)
_GATHER = Record(Gather, **array_keys("offsets columns relative"), cycle=or_null(_CYCLE), in_cycle=WHOLE)
_FILTER = Record(Filter, gather=_GATHER, bias=NUMBER, **array_keys("weights low high centre"))
_SPREAD = Record(
    Spread,
    constant=NUMBER,
    per_scatter=NUMBER,
    usual=NUMBER,
    per_level=NUMBER,
    low=NUMBER,
    high=NUMBER,
)
_STEP = Record(
    Step, gather=_GATHER, predictor=PREDICTOR, others=or_null(_FILTER), share=NUMBER, spread=_SPREAD
)
_ADAPTATION = Record(
    Adaptation,
    filter=_FILTER,
    usual=NUMBER,
    rows=WHOLE,
    week=WHOLE,
    memories=many(NUMBER),
    power=NUMBER,
    least=NUMBER,
    prior=NUMBER,
    week_prior=NUMBER,
)
_CHRONOS = Record(
    Chronos, folder=TEXT, revision=TEXT, sha256=TEXT, shares=ARRAY, context=WHOLE, covariates=WHOLE
)
_SERIES = {
    "name": TEXT,
    "schema": SCHEMA,
    "known": many(TEXT),
    "clock": or_null(_CLOCK),
    "group": or_null(TEXT),
    "steps": many(_STEP),
    "fillings": by_name(choice("held", "interpolated")),
    "learned": or_null(ARRAY),
    "verdict": VERDICT,
    "alarm": or_null(Record(Alarm, above=NUMBER, below=NUMBER)),
}

FORECAST = _SERIES | {
    "stride": WHOLE,
    "adaptation": or_null(_ADAPTATION),
    "correlation": or_null(ARRAY),
    "bounds": many(NUMBER),
    "chronos": ("pretrained", or_null(_CHRONOS)),
    "paths": WHOLE,
}
SENSOR = _SERIES | {"drift": Record(Drift, **array_keys("carry spread")), "dead_times": ARRAY}
