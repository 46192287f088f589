"""Results: the verdict and the report of the model in use, and everything to download."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from nicegui import ui

from fewfit._utils.formatting import number, some
from fewfit.app.components.blocks import show_blocks, show_command, show_opening, show_summary
from fewfit.app.components.model_bar import show_model
from fewfit.app.components.questions import show_open
from fewfit.app.components.view import Area, View
from fewfit.app.components.widgets import box, card, download, hint, notice
from fewfit.app.state.outcome import Plain, Report, figures_of, plain, report_of, with_alarm
from fewfit.app.state.work import Offered, Work
from fewfit.exporting.formats import FORMATS
from fewfit.exporting.writing import export_bytes
from fewfit.messages import _, current_language
from fewfit.models import Forecaster, Model
from fewfit.report.opening import Opening
from fewfit.report.saved_formula import saved_formula


async def show(view: View) -> None:
    if not (model := await show_model(view, cautions=False)):
        return
    offered = view.work.models()[view.state.model]
    report = await view.wait_for(partial(_report, view.work, offered, model.name))
    own = report if report and report.model == model.name else None
    openings = (
        {name: Opening(**each) for name, each in own.page["openings"].items()} if own else _openings(model)
    )
    # Whoever fits a formula wants its parameters first. A run without one opens on its first section.
    shown = {"response": next(iter(openings)), "title": _("Formulas")}

    def turn(key: str) -> Any:
        async def change(event: Any) -> None:
            shown[key] = event.value
            for area in areas:
                await area.refresh()

        return view.handler(change)

    async def draw_verdict() -> None:
        name = shown["response"]
        if len(openings) > 1:
            show_summary(openings, name)
            ui.toggle(list(openings), value=name, on_change=turn("response")).props(
                "no-caps unelevated"
            ).classes("self-start bg-white")
        show_opening(openings[name], name if len(openings) > 1 else "")

    async def draw_details() -> None:
        name = model.schema.responses[list(openings).index(shown["response"])]
        if not own and isinstance(model, Model) and (blocks := saved_formula(model.only(name))):
            with card(_("Formulas")):
                show_blocks(plain(blocks))
        if report:
            with card("" if own else _("The report of this run, which describes {name}", name=report.model)):
                _show_sections(report.page["sections"], shown, turn("title"))

    with box("split"):
        with box("stack"):
            show_open(view, model.verdict.questions, can_answer=bool(offered.run))
            areas = [Area(draw_verdict)]
        with box("stack side"), card(_("Download")):
            _show_downloads(view, model, offered, report)
            if isinstance(model, Model):
                view.link(_("Next: try other settings"), "what-if")
            else:
                view.link(_("Next: give it newer history"), "predict")
    areas.append(Area(draw_details))
    for area in areas:
        await area.refresh()
    if report and offered.run:
        with card(_("The command that repeats this run")):
            show_command(report.page["command"])
            if edited := offered.run.edited:
                with box("line"):
                    download(view, edited.name, edited.name, (view.work.folder / edited.file).read_bytes)
                    hint(_("The command reads this file: the run sheet as it was when the run began."))


def _report(work: Work, offered: Offered, name: str) -> Report | None:
    if not (run := offered.run):
        return None
    folder = offered.path.parent
    is_ready = name == run.models[0] and (folder / f"{current_language()}.json").exists()
    if not is_ready and work.job and not work.job.running:
        work.job.wait()  # it may still be keeping the study, or drawing the figures in this language
    return report_of(run, folder, name)


def _openings(model: Model | Forecaster) -> dict[str, Opening]:
    """Make each response's opening from what the model's own file holds."""
    judged = (
        [(model.verdict, model.steps[-1].predictor)]
        if isinstance(model, Forecaster)
        else [(each.verdict, each.predictor) for each in model.responses]
    )
    return {
        str(target.label): Opening(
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


def _show_sections(sections: list[Plain], shown: Mapping[str, str], turn: Callable[..., Any]) -> None:
    own = {each["title"]: each for each in sections if each["response"] in ("", shown["response"])}
    title = shown["title"] if shown["title"] in own else next(iter(own))
    ui.toggle(list(own), value=title, on_change=turn).props("no-caps flat toggle-color=primary").classes(
        "tabs"
    )
    show_blocks(own[title]["blocks"])


def _show_downloads(view: View, model: Model | Forecaster, offered: Offered, report: Report | None) -> None:
    other = report.model if report and report.model != model.name else ""
    with box("pairs"):
        name = f"{model.name}.fewfit" if report else "model.fewfit"
        download(view, _("Model"), name, partial(_model_file, model, offered))
        if report:
            names = {
                "forecast.xlsx": _("Forecast"),
                "report.html": _("Report"),
                "tables.xlsx": _("Thesis tables"),
                "predictions.csv": _("Tested rows"),
            }
            prefix = other and f"{other}-"
            for name in (name for name in names if (report.output / name).exists()):
                download(view, names[name], prefix + name, (report.output / name).read_bytes)
            zipped = partial(_zipped, view.work, offered, report)
            download(view, _("Figures"), f"{prefix}figures.zip", partial(zipped, only_figures=True))
            download(view, _("All files"), f"{prefix}fewfit-results.zip", zipped)
    if other:
        notice(
            _(
                "Apart from the model, these files describe {other}. For those of {name}, run again.",
                other=other,
                name=model.name,
            )
        ).classes("care")
    hint(_("The model in a form that runs without fewfit:"))
    with box("exports"):
        for to, kind in FORMATS.items():
            if kind.forecasts or isinstance(model, Model):
                download(view, kind.title, f"model{kind.suffix}", partial(export_bytes, model, to=to)).props(
                    "dense", remove="icon"
                )
    hint(_("The model holds training rows, so share it only with people who may see the table."))


def _model_file(model: Model | Forecaster, offered: Offered) -> bytes:
    if (whole := with_alarm(model, offered.run)) is model:
        return offered.path.read_bytes()
    with TemporaryDirectory() as folder:
        whole.save(path := Path(folder, "model.fewfit"))
        return path.read_bytes()


def _zipped(work: Work, offered: Offered, report: Report, only_figures: bool = False) -> bytes:
    if work.job and not work.job.running:
        work.job.wait()  # it may still be keeping the study, from which the PNGs are painted
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, figure in figures_of(report, offered.path.parent).items():
            archive.writestr(f"figures/{name}", figure)
        for path in [] if only_figures else sorted(report.output.rglob("*")):
            if path.parent.name != "figures":
                archive.write(path, path.relative_to(report.output))
    return content.getvalue()
