"""A run, from its question to the files that its page is drawn from.

Only the first model's files are written at once. The study is kept, and gives another's when they are wanted.
"""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from fewfit._utils.files import atomic_write
from fewfit.api.comparing import compare
from fewfit.api.forecasting import forecast
from fewfit.app.state.kept_study import keep_study, kept_study
from fewfit.app.state.stored import Run
from fewfit.data import Table
from fewfit.forecasting.results import Forecast
from fewfit.messages import LANGUAGES, current_language, language, naming_runs
from fewfit.models import Forecaster, Model
from fewfit.models.uncertainty.alarm import Alarm
from fewfit.output.spreadsheets import write_table
from fewfit.report import verdict
from fewfit.report.content import Block, Folded, Section
from fewfit.report.drawing import Chart
from fewfit.report.grid import Grid
from fewfit.report.page import charts, report_sections
from fewfit.report.predictions import with_percentages
from fewfit.runtime import Progress, collecting_notes
from fewfit.study.engine import with_saved
from fewfit.study.results import Study

Plain = dict[str, Any]
_RUNS = "runs.json"

_writing = Lock()  # two tabs may want the same report


class Report(NamedTuple):
    model: str  # that it describes
    page: Plain
    output: Path


def run_and_keep(
    run: Run, table: Table, folder: Path, first: str, progress: Callable[[Progress], None]
) -> Iterator[list[str]]:
    """Yield the models' names as soon as one language's page is ready, and then write the other's."""
    options = {name: value for name, value in run.question.items() if name != "file"}
    function: Callable[..., Study] = forecast if run.kind == "forecast" else compare
    with naming_runs(table.runs):
        study = function(table, **options, progress=progress)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _RUNS).write_text(json.dumps(list(table.runs.items())))
    for code in sorted(LANGUAGES, key=lambda code: code != first):
        with language(code), naming_runs(table.runs):
            _keep(study, folder)
        if code == first:
            shutil.copytree(folder / code / "models", folder, dirs_exist_ok=True)
            yield list(study.models)
            keep_study(study, folder)


def report_of(run: Run, folder: Path, name: str) -> Report:
    """Return this model's report, or the first model's if the run's study can no longer be had."""
    own, code = folder / "reports" / name, current_language()
    if name != run.models[0]:
        with _writing, language(code), collecting_notes(), naming_runs(kept_runs(folder)):
            if not (own / f"{code}.json").exists() and (study := _study_of(folder, name)):
                _keep(study, own)
        if any(own.glob("*.json")):
            return Report(name, *kept_page(own))
    return Report(run.models[0], *kept_page(folder))


def figures_of(report: Report, folder: Path) -> dict[str, bytes]:
    """Return the report's figures by file name. The PNGs are painted now, if the run's study can be had."""
    files = {path.name: path.read_bytes() for path in sorted(report.output.glob("figures/*"))}
    with language(report.output.name), naming_runs(kept_runs(folder)):
        if study := _study_of(folder, report.model):
            files |= {f"{name}.png": chart.png() for name, chart in charts(study).items()}
    return files


def _study_of(folder: Path, name: str) -> Study | None:
    """Return the run's kept study, as if it had saved this model."""
    if not (study := kept_study(folder)) or name == study.model.name:
        return study
    return Forecast.of(with_saved(study, name)) if isinstance(study, Forecast) else with_saved(study, name)


def with_alarm(model: Model | Forecaster, run: Run | None) -> Model | Forecaster:
    """Give a model of 0.3.0 its alarm, which only its run's question holds."""
    if isinstance(model, Model) or model.alarm or not run:
        return model
    alarm = Alarm.of(model.schema.targets[0], run.question.get("above"), run.question.get("below"))
    return replace(model, alarm=alarm) if alarm else model


def _keep(study: Study, folder: Path) -> None:
    study.save(output := folder / current_language())
    if isinstance(study, Forecast):
        write_table(with_percentages(study.spelt_forecast, study.model.schema), output / "forecast.xlsx")
    page = {
        "openings": {each.dataset.schema.label: vars(verdict(each)) for each in study.each()},
        "sections": plain(
            report_sections(study), lambda chart: (output / f"figures/{chart.name}.svg").read_text("utf-8")
        ),
        "command": study.plan.origin.command,
    }
    with atomic_write(folder / f"{current_language()}.json") as draft:
        draft.write_text(json.dumps(page))


def kept_page(folder: Path) -> tuple[Plain, Path]:
    """Return a run's page and its output folder, in the current language if the app got as far as that."""
    path = next(
        path for code in (current_language(), *LANGUAGES) if (path := folder / f"{code}.json").exists()
    )
    return json.loads(path.read_bytes()), path.with_suffix("")


def kept_runs(folder: Path) -> dict[int, int]:
    """Return the runs' numbers by row, as they were when this folder's models were trained, if known."""
    return dict(json.loads(path.read_bytes())) if (path := folder / _RUNS).exists() else {}


def plain(parts: Sequence[Section | Block], svg: Callable[[Chart], str] = Chart.svg) -> list[Plain]:
    """Turn sections or blocks of a report into JSON."""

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
