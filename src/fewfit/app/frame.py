"""The frame of the page: the steps, the language, and the watch on runs and on other tabs."""

from functools import partial

from nicegui import ui

from fewfit.app.components.view import View
from fewfit.app.components.widgets import box
from fewfit.app.pages import data, experiments, forecast, predict, results, train, what_if
from fewfit.app.state.shelf import Shelf
from fewfit.messages import Message, _
from fewfit.report.style import BLUE

_STEPS = {
    "data": (Message("Data"), data.show),
    "train": (Message("Train"), train.show),
    "forecast": (Message("Forecast ahead"), forecast.show),
    "results": (Message("Results"), results.show),
    "what-if": (Message("What if"), what_if.show),
    "experiments": (Message("Experiments"), experiments.show),
    "predict": (Message("Predict"), predict.show),
}
_LANGUAGES = {"en": "English", "zh": "中文"}


async def show_page(shelf: Shelf, name: str, step: str, token: str) -> None:
    ui.colors(primary=BLUE)
    view = View(shelf, work := shelf.work(name), step if step in _STEPS else "data", token, _build)
    ui.navigate.history.replace(view.address())
    ui.run_javascript("addEventListener('popstate', () => location.reload())")
    reported = work.job if work.job and not work.job.running else None

    async def watch() -> None:
        nonlocal reported
        if (job := work.job) and not job.running and job is not reported:
            reported, is_elsewhere = job, view.step != work.job_kind
            if job.error and is_elsewhere:
                view.alert(_("The run failed. {reason}", reason=job.error))
            elif not (job.error or job.cancelled):
                ui.notify(_("The run has finished, and its model is now in use."))
            await (view.refresh() if is_elsewhere or job.error or job.cancelled else view.go("results"))
        elif view.seen != work.revision:
            await view.refresh()

    await view.handler(view.refresh)()
    ui.timer(0.2, view.handler(watch, quiet=True))


async def _build(view: View) -> None:
    # The header comes last, so that a step that is slow to build does not show a second one meanwhile.
    try:
        with box("step"):
            await _STEPS[view.step][1](view)
    finally:
        _header(view)


def _header(view: View) -> None:
    job = view.work.job
    with ui.element("header"):
        ui.link("fewfit", view.address(work="", step="data")).classes("brand").tooltip(
            _("New and recent work")
        )
        with ui.element("nav"):
            for step, (title, _show) in _STEPS.items():
                with ui.button(
                    str(title), on_click=view.handler(partial(view.go, step)), color=None
                ) as button:
                    if job and job.running and view.work.job_kind == step:
                        ui.spinner(size="18px")
                button.props("flat no-caps").classes("current" if step == view.step else "")
        with box("languages"):
            for code, name in _LANGUAGES.items():
                button = ui.button(
                    name, on_click=partial(ui.navigate.to, view.address(language=code)), color=None
                )
                button.props("flat dense no-caps").classes("current" if code == view.language else "")
