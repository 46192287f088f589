"""A column of flags, such as a status beside a life, that marks the results which are only limits."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Flags
from fewfit._utils.formatting import some
from fewfit.reading import RawTable, clean_text, name_key
from fewfit.reading.cells import label_key
from fewfit.runtime import note

TRUE, FALSE = "1", "0"
# One file has TRUE where the next has 1, once a spreadsheet or a script has saved it.
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "wahr", "ja", "是", "真"), TRUE),
    **dict.fromkeys(("false", "f", "no", "n", "falsch", "nein", "否", "假"), FALSE),
}


def flag_key(text: str) -> str:
    """Give one key to the spellings of a flag. Unlike among categories, ND and a blank cell are values."""
    key = label_key(text)
    if isinstance(key, float):
        return f"{key + 0:g}"
    word = "".join(sign for sign in name_key(key) if sign not in "-_.") or key
    return _TRUTHS.get(word, word)


def flag_cells(raw: RawTable, name: str) -> tuple[np.ndarray, dict[str, str]]:
    """Each row's key, and each key's first spelling."""
    texts = list(map(clean_text, raw.cells(name).tolist()))
    keys = {text: flag_key(text) for text in dict.fromkeys(texts)}
    spelling: dict[str, str] = {}
    for text, key in keys.items():
        spelling.setdefault(key, text)
    return np.array([keys[text] for text in texts], object), spelling


@dataclass(frozen=True)
class LimitFlag:
    column: str
    values: tuple[str, ...]  # those that mark a limit. "" is a blank cell.
    side: int  # 1 if the true result lies above the number given, and −1 if below
    others: tuple[str, ...] = ()  # the column's other values in the training table

    def marks(self, raw: RawTable) -> Flags:
        """The rows that it flags. A table that lacks the column has none."""
        alike = (name for name in raw.columns if name_key(name) == name_key(self.column))
        heading = self.column if self.column in raw.columns else next(alike, None)
        if heading is None:
            note("The table has no column “{name}”, so no result is flagged as a limit.", name=self.column)
            return np.zeros(len(raw.rows), bool)
        keys, spelling = flag_cells(raw, heading)
        known = set(map(flag_key, ("", *self.values, *self.others)))
        if self.others and (new := [text for key, text in spelling.items() if key not in known]):
            note(
                "Column “{name}” has flags that the training table lacked: {flags}. Their results are taken "
                "as exact.",
                name=self.column,
                flags=some(new, 5),
            )
        return np.isin(keys, list(map(flag_key, self.values)))
