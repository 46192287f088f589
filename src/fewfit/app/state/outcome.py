"""A run, from its question to the files that its page is drawn from. No Study has to outlive its process."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fewfit._utils.files import atomic_write
from fewfit.api.comparing import compare
from fewfit.api.forecasting import forecast
from fewfit.app.state.stored import Run
from fewfit.data import Table
from fewfit.forecasting.results import Forecast
from fewfit.messages import LANGUAGES, current_language, language, naming_runs
from fewfit.output.spreadsheets import write_table
from fewfit.report import verdict
from fewfit.report.content import Block, Folded, Grid, Section
from fewfit.report.drawing import Chart
from fewfit.report.page import report_sections
from fewfit.runtime import Progress
from fewfit.study.results import Study

Plain = dict[str, Any]
_RUNS = "runs.json"


def run_and_keep(
    run: Run, table: Table, folder: Path, first: str, progress: Callable[[Progress], None]
) -> Iterator[list[str]]:
    """Yields the models' names as soon as one language's page is ready, and then writes the other's."""
    options = {name: value for name, value in run.question.items() if name != "file"}
    function: Callable[..., Study] = forecast if run.kind == "forecast" else compare
    with naming_runs(table.runs):
        study = function(table, **options, progress=progress)
    folder.mkdir(exist_ok=True)
    (folder / _RUNS).write_text(json.dumps(list(table.runs.items())))
    for code in sorted(LANGUAGES, key=lambda code: code != first):
        with language(code), naming_runs(table.runs):
            _keep(study, folder)
        if code == first:
            shutil.copytree(folder / code / "models", folder, dirs_exist_ok=True)
            yield list(study.models)


def _keep(study: Study, folder: Path) -> None:
    study.save(output := folder / current_language())
    if isinstance(study, Forecast):
        write_table(study.spelt_forecast, output / "forecast.xlsx")
    page = {
        "openings": {each.dataset.schema.target: vars(verdict(each)) for each in study.each()},
        "sections": plain(
            report_sections(study), lambda chart: (output / f"figures/{chart.name}.svg").read_text("utf-8")
        ),
        "command": study.plan.origin.command,
    }
    with atomic_write(folder / f"{current_language()}.json") as draft:
        draft.write_text(json.dumps(page))


def kept_page(folder: Path) -> tuple[Plain, Path]:
    """A run's page and its output folder: in the current language, unless the app was stopped before that."""
    path = next(
        path for code in (current_language(), *LANGUAGES) if (path := folder / f"{code}.json").exists()
    )
    return json.loads(path.read_bytes()), path.with_suffix("")


def kept_runs(folder: Path) -> dict[int, int]:
    """The runs' numbers by their rows, as they were when the models in this folder were trained, if known."""
    return dict(json.loads(path.read_bytes())) if (path := folder / _RUNS).exists() else {}


def plain(parts: Sequence[Section | Block], svg: Callable[[Chart], str] = Chart.svg) -> list[Plain]:
    """Sections or blocks of a report, as JSON."""

    def one(part: Section | Block) -> Plain:
        match part:
            case str():
                return {"kind": "paragraph", "text": part}
            case list():
                return {"kind": "bullets", "items": part}
            case Section() | Folded():
                return vars(part) | {"kind": "folded", "blocks": plain(part.blocks, svg)}
            case Chart():
                return {
                    "kind": "chart",
                    "title": part.title,
                    "caption": part.caption,
                    "wide": part.wide,
                    "svg": svg(part),
                }
            case Grid():
                rows = [list(map(str, row)) for row in part.rows]
                return {"kind": "grid", "grid": vars(part) | {"rows": rows, "left": list(part.left)}}
        return {"kind": part.kind, "text": part.text}

    return list(map(one, parts))
