"""The file's keys for what is known of the table: its columns, its structure and the verdict."""

from fewfit.data import Column, Schema
from fewfit.data.events import Event
from fewfit.data.flags import LimitFlag
from fewfit.data.run_sheet import Heading, RunSheet
from fewfit.data.structure import Grouping, Mixture, PlannedRange, Structure
from fewfit.data.tables.formats import Format
from fewfit.models.questions import OpenQuestion, PossibleAnswer
from fewfit.models.storage.codecs import (
    ARRAY,
    FLAG,
    NUMBER,
    OBJECT,
    TEXT,
    TRANSLATED,
    WHOLE,
    Record,
    choice,
    many,
    or_null,
)
from fewfit.models.verdict import STATUSES, Verdict

_FORMAT = Record(
    Format,
    unit=TEXT,
    decimal=TEXT,
    thousands=TEXT,
    date_order=TEXT,
    span=many(NUMBER),
    marks=or_null(many(NUMBER)),
    blank=or_null(NUMBER),
    blank_category=TEXT,
    percent=FLAG,
)
_KNOWLEDGE = {"bounds": many(NUMBER), "rises": many(TEXT), "falls": many(TEXT), "log": FLAG}
_FLAGS = many(Record(LimitFlag, column=TEXT, values=many(TEXT), side=WHOLE, others=many(TEXT)))
_EVENT = Record(Event, values=many(TEXT), others=many(TEXT), trials=TEXT, failure_of=TEXT)
_COLUMN = Record(
    Column,
    name=TEXT,
    categories=many(TEXT),
    whole=FLAG,
    format=_FORMAT,
    flags=_FLAGS,
    event=or_null(_EVENT),
    failures=many(TEXT),
    **_KNOWLEDGE,
)
SCHEMA = Record(Schema, inputs=many(_COLUMN), responses=("targets", many(_COLUMN)))
STRUCTURE = Record(
    Structure,
    categories=many(many(WHOLE)),
    measured=many(WHOLE),
    blocks=many(WHOLE),
    grouping=or_null(
        Record(Grouping, kind=choice("id", "recipe", "near-repeats"), by=many(TEXT), count=WHOLE)
    ),
    ordered=FLAG,
    time=or_null(TEXT),
    independent=FLAG,
    design=choice("none", "grid", "balanced"),
    mixture=or_null(Record(Mixture, parts=many(WHOLE), total=NUMBER)),
    log_scales=many(WHOLE),
    stated_logs=many(WHOLE),
    ranges=many(Record(PlannedRange, input=WHOLE, low=NUMBER, high=NUMBER)),
    constraints=many(TEXT),
    bounds=many(many(NUMBER)),
)
_QUESTION = Record(
    OpenQuestion,
    about=choice("inputs", "groups", "order", "values"),
    columns=many(TEXT),
    text=TRANSLATED,
    evidence=TRANSLATED,
    answers=many(Record(PossibleAnswer, text=TRANSLATED, keywords=OBJECT, rmse=NUMBER, assumed=FLAG)),
    unpredictable=many(TEXT),
)
VERDICT = Record(
    Verdict,
    grade=choice(*STATUSES),
    reasons=many(TRANSLATED),
    summary=or_null(TRANSLATED),
    questions=many(_QUESTION),
)

_HEADING = Record(Heading, name=TEXT, constant=TEXT, last=or_null(WHOLE))
SHEET = Record(RunSheet, headings=many(_HEADING), pending=ARRAY)
