"""Results: the verdict and the report of the model in use, and everything to download."""

import io
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from nicegui import ui

from fewfit._utils.formatting import number, some
from fewfit.app.components.blocks import show_blocks, show_command, show_opening
from fewfit.app.components.model_bar import show_model
from fewfit.app.components.questions import show_open
from fewfit.app.components.view import Area, View
from fewfit.app.components.widgets import box, card, download, hint
from fewfit.app.state.outcome import Plain, kept_page
from fewfit.app.state.work import Offered, Work
from fewfit.exporting.formats import FORMATS
from fewfit.exporting.writing import export_bytes
from fewfit.messages import _, current_language
from fewfit.models import Forecaster, Model
from fewfit.report.opening import Opening


async def show(view: View) -> None:
    if not (model := await show_model(view, cautions=False)):
        return
    offered = view.work.models()[view.state.model]
    page, output = await view.wait_for(partial(_page, view.work, offered)) if offered.run else ({}, None)
    is_reported = offered.run and offered.run.models[0] == model.name
    openings = (
        {name: Opening(**each) for name, each in page["openings"].items()}
        if is_reported
        else _openings(model)
    )
    with box("split"):
        with box("stack"):
            show_open(view, model.verdict.questions, can_answer=bool(offered.run))
            for response, opening in openings.items():
                show_opening(opening, response if len(openings) > 1 else "")
        with box("stack side"), card(_("Download")):
            _show_downloads(view, model, offered.path, output)
            view.link(
                *(
                    (_("Next: try other settings"), "what-if")
                    if isinstance(model, Model)
                    else (_("Next: give it newer history"), "predict")
                )
            )
    if offered.run:
        with card(
            ""
            if is_reported
            else _("The report of this run, which describes {name}", name=offered.run.models[0])
        ):
            await _show_sections(view, page["sections"])
        with card(_("The command that repeats this run")):
            show_command(page["command"])
            if edited := offered.run.edited:
                with box("line"):
                    download(view, edited.name, edited.name, (view.work.folder / edited.file).read_bytes)
                    hint(_("The command reads this file: the run sheet as it was when the run began."))


def _page(work: Work, offered: Offered) -> tuple[Plain, Path]:
    folder = offered.path.parent
    if not (folder / f"{current_language()}.json").exists() and work.job and not work.job.running:
        work.job.wait()  # it is still drawing the figures in this language
    return kept_page(folder)


def _openings(model: Model | Forecaster) -> dict[str, Opening]:
    """From what the model's own file holds."""
    judged = (
        [(model.verdict, model.steps[-1].predictor)]
        if isinstance(model, Forecaster)
        else [(each.verdict, each.predictor) for each in model.responses]
    )
    return {
        target.name: Opening(
            verdict.grade,
            str(verdict.status),
            str(verdict.summary or ""),
            _("The model {name} predicts the chance that {outcome}.", name=model.name, outcome=target.outcome)
            if target.event
            else _("The model {name} predicts “{target}”.", name=model.name, target=target.name),
            [] if target.event else [(_("Expected error (RMSE)"), number(target.shown(predictor.rmse), 3))],
            list(map(str, verdict.reasons)),
            _("Its inputs are: {names}.", names=some(model.schema.names, 40)),
        )
        for target, (verdict, predictor) in zip(model.schema.targets, judged, strict=True)
    }


async def _show_sections(view: View, sections: list[Plain]) -> None:
    responses = list(dict.fromkeys(filter(None, (each["response"] for each in sections))))
    # Whoever fits a formula wants its parameters first. A run without one opens on its first section.
    shown = {"response": next(iter(responses), ""), "title": _("Formulas")}

    async def draw() -> None:
        own = {each["title"]: each for each in sections if each["response"] in ("", shown["response"])}
        title = shown["title"] if shown["title"] in own else next(iter(own))
        if responses:
            ui.toggle(responses, value=shown["response"], on_change=turn("response")).props(
                "no-caps unelevated"
            )
        ui.toggle(list(own), value=title, on_change=turn("title")).props(
            "no-caps flat toggle-color=primary"
        ).classes("tabs")
        show_blocks(own[title]["blocks"])

    def turn(key: str) -> Any:
        return view.handler(lambda event: shown.update({key: event.value}) or area.refresh())

    area = Area(draw)
    await area.refresh()


def _show_downloads(view: View, model: Model | Forecaster, file: Path, output: Path | None) -> None:
    with box("pairs"):
        download(view, _("Model"), f"{model.name}.fewfit" if output else "model.fewfit", file.read_bytes)
        if output:
            names = {
                "forecast.xlsx": _("Forecast"),
                "report.html": _("Report"),
                "tables.xlsx": _("Thesis tables"),
                "predictions.csv": _("Tested rows"),
            }
            for name in (name for name in names if (output / name).exists()):
                download(view, names[name], name, (output / name).read_bytes)
            download(view, _("All files"), "fewfit-results.zip", partial(_zipped, output))
    hint(_("The model in a form that runs without fewfit:"))
    with box("exports"):
        for to, kind in FORMATS.items():
            if kind.forecasts or isinstance(model, Model):
                download(view, kind.title, f"model{kind.suffix}", partial(export_bytes, model, to=to)).props(
                    "dense", remove="icon"
                )
    hint(_("The model holds training rows, so share it only with people who may see the table."))


def _zipped(folder: Path) -> bytes:
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return content.getvalue()
