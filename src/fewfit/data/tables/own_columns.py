"""The columns that fewfit adds to a table, which come back when its output is pasted under the runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from fewfit.reading import name_key

_FIGURES = ("prediction", "lower", "upper")
_FLAGS = (
    *("in_range", "imputed", "unseen", "at_limit", "chance"),
    *("expected_improvement", "repeat", "chance_in_spec", "compromise"),
)


def own_outputs(names: Sequence[str]) -> list[str]:
    """They count only if they stand together, since a user may have a `lower` or a `repeat` too."""
    keys = {name_key(name): name for name in names}
    stems = {key.removesuffix("prediction") for key in keys if key.endswith("prediction")}
    stems = {stem for stem in stems if all(stem + figure in keys for figure in _FIGURES)}
    if not stems or "in_range" not in keys:
        return []
    figures = {stem + figure for stem in stems for figure in (*_FIGURES, "chance", "baseline", "scatter")}
    explained = {stem + key + part for stem in stems for key in keys for part in ("contribution", "share")}
    written = {*_FLAGS, *figures, *explained}
    return [name for key, name in keys.items() if key in written or key.startswith("goal:")]


def with_columns(frame: pd.DataFrame, added: Mapping[str, Any]) -> pd.DataFrame:
    """Add the columns. A column of the user's with the same name is renamed, and kept."""

    def free(name: str) -> str:
        return free(f"{name} (input)") if name in frame.columns else name

    return frame.rename(columns={name: free(name) for name in added}).assign(**added)
