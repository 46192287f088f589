"""The files that a study is saved as."""

import shutil
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from fewfit.estimators.catalog import LINEAR
from fewfit.forecasting.results import Forecast
from fewfit.messages import Message
from fewfit.output.folder import check_folder, replacing
from fewfit.output.spreadsheets import to_xlsx, write_table
from fewfit.output.summary import summary, write_json
from fewfit.output.thesis import thesis_tables
from fewfit.report.page import figure_files, write_report
from fewfit.runtime import working
from fewfit.study.results import Study
from fewfit.study.settings import Settings


def check_output(
    folder: Path,
    settings: Settings,
    sources: Collection[Path],
    *,
    tested: bool = False,
    forecast: bool = False,
    responses: int = 1,
    png: bool = False,
) -> None:
    """Refuse, before any fitting, a folder that the study could not be saved in."""
    names = [
        "model.fewfit",
        "models/",
        "results.json",
        "predictions.csv",
        "report.html",
        "tables.xlsx",
        *figure_files(responses, png),
    ]
    names += [f"models/{name}.fewfit" for name in (*settings.models, LINEAR)]
    if tested or settings.holdout:
        names.append("holdout.csv")
    if forecast:
        names.append("forecast.csv")
    check_folder(folder, names, sources)


@working(Message("Writing the report"))
def save(study: Study, folder: Path, png: bool) -> None:
    with replacing(folder, study.plan.origin.sources) as draft:
        for name, model in study.models.items():
            model.save(draft / "models" / f"{name}.fewfit")
        shutil.copyfile(draft / "models" / f"{study.model.name}.fewfit", draft / "model.fewfit")
        write_json(summary(study), draft / "results.json")
        write_table(_spelt(study, study.predictions), draft / "predictions.csv")
        if (holdout := study.holdout_predictions) is not None:
            write_table(_spelt(study, holdout), draft / "holdout.csv")
        if isinstance(study, Forecast):
            write_table(study.spelt_forecast, draft / "forecast.csv")
        (draft / "tables.xlsx").write_bytes(to_xlsx(thesis_tables(study)))
        write_report(study, draft / "report.html", png)


def _spelt(study: Study, frame: pd.DataFrame) -> pd.DataFrame:
    spelling = study.dataset.time_spelling
    return frame.assign(time=frame["time"].map(spelling)) if spelling and "time" in frame else frame
