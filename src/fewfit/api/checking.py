"""`fewfit.check`"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fewfit._utils.arguments import checked
from fewfit._utils.files import atomic_write
from fewfit.data import Source
from fewfit.data.tables.table import as_raw
from fewfit.models.forecaster import Forecaster
from fewfit.models.model import Model
from fewfit.monitoring.retest import Retest, examine
from fewfit.output.summary import write_json
from fewfit.report.retest import retest_page

# Only files that an earlier check wrote are overwritten. They contain these.
_IN_PAGE, _IN_SUMMARY = b'id="check-errors', b'"promised_rmse"'


@checked
def check(
    model: Model | Forecaster,
    data: Source,
    *,
    reading: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Retest:
    """Score a saved model on newly measured rows, and say whether it holds or needs a refit.

    Parameters
    ----------
    model : Model or Forecaster
        From a study, or from `load`.
    data : DataFrame, path or dict
        The inputs and the measured responses. For a forecast or a soft sensor, a part of its log.
    reading : dict, optional
        `read_table`'s options for the file.
    out : path, optional
        An .html file for a short report, or a folder for check.html and check.json.
    """
    retest = examine(model, as_raw(data, **reading or {}))
    if out is not None:
        path = Path(out).expanduser()
        page = path if path.suffix.lower() in (".html", ".htm") else path / "check.html"
        with atomic_write(page, lambda old: _IN_PAGE in old.read_bytes()) as draft:
            draft.write_bytes(retest_page(retest).encode(errors="replace"))
        if page != path:
            with atomic_write(path / "check.json", lambda old: _IN_SUMMARY in old.read_bytes()) as draft:
                write_json(_summary(retest), draft)
    return retest


def _summary(retest: Retest) -> dict[str, Any]:
    return {
        "holds": retest.holds,
        "sentence": retest.sentence,
        "targets": {each.name: each.figures() for each in retest.performances},
        "moved": retest.moved,
        "notes": retest.notes,
    }
