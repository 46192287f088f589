"""Recognise a newer copy of a table, and find how much of the older one's reading holds for it."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from fewfit.app.state.source import Reading
from fewfit.app.state.stored import Upload

PARTS = ("sheet", "variable")  # the options that choose a table within a file


class _Likeness(NamedTuple):
    """The shares of the older table's columns and rows that the newer one has."""

    columns: float = 0.0
    rows: float = 0.0


def is_copy(new: Reading, old: Reading) -> bool:
    """A copy has the same name and most of the columns, or else all the columns and most of the rows."""
    if not (new.raw and old.raw) or new.file == old.file:
        return False
    alike, is_namesake = _likeness(new, old), (new.raw.name, new.raw.part) == (old.raw.name, old.raw.part)
    return alike.columns > 0.5 if is_namesake else alike.columns == 1 and alike.rows > 0.5


def read_like(upload: Upload, older: Upload, read: Callable[[Upload], Reading]) -> Upload:
    """Keep each of the older copy's options that the cells bear out. Any other is detected or asked anew."""
    old = read(older)

    def tried(options: dict[str, object]) -> tuple[_Likeness, Upload]:
        copy = upload.model_copy(update={"reading": options})
        return _likeness(read(copy), old), copy

    alike, best = tried(dict(older.reading))
    for name in sorted(older.reading, key=lambda name: name in ("decimal", "date_order")):  # the layout first
        other, plainer = tried({each: value for each, value in best.reading.items() if each != name})
        if name in PARTS:  # a file of text has none, and is read whichever is named
            holds = bool(alike.columns and (raw := read(best).raw) and raw.part)
        else:
            holds = alike > other or (alike == other and alike.rows > 0)
        if not holds:
            alike, best = other, plainer
    return best


def _likeness(new: Reading, old: Reading) -> _Likeness:
    if not (new.raw and old.raw):
        return _Likeness()
    shared = [name for name in old.raw.columns if name in new.raw.columns]
    columns = len(shared) / len(old.raw.columns)
    if not (new.table and old.table):
        return _Likeness(columns)
    # Results that were awaited may have been filled in since.
    known = old.table.frame[shared].dropna(axis=1, how="all").dropna()
    if known.empty:
        return _Likeness(columns)
    return _Likeness(columns, float(_hashes(known).isin(_hashes(new.table.frame[known.columns])).mean()))


def _hashes(frame: pd.DataFrame) -> pd.Series:
    """Hash each row. Whole numbers turn into floats when a newer row has a gap or a fraction."""
    floats = {name: float for name in frame if frame[name].dtype.kind in "iu"}
    return pd.util.hash_pandas_object(frame.astype(floats), index=False)
