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

    async def build(view: View) -> None:
        try:
            with box("step"):
                await _STEPS[view.step][1](view)
        finally:
            header.update()

    view = View(shelf, work := shelf.work(name), step if step in _STEPS else "data", token, build)
    header = _Header(view)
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
            stays = is_elsewhere or job.error or job.cancelled or await view.ask_page("isInBox()")
            await (view.refresh_when_idle() if stays else view.go("results"))
        elif view.seen != work.revision:
            await view.refresh_when_idle()

    await view.handler(view.refresh)()
    ui.timer(0.2, view.handler(watch, quiet=True))


class _Header:
    """The header is never drawn again, because a click on a button that was just replaced would be lost."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._steps: dict[str, tuple[ui.button, ui.spinner]] = {}
        with ui.element("header"):
            brand = ui.link("fewfit", view.address(work="", step="data"))
            brand.classes("brand").tooltip(_("New and recent work"))
            with ui.element("nav"):
                for step, (title, _show) in _STEPS.items():
                    go = view.handler(partial(view.go, step))
                    with ui.button(str(title), on_click=go, color=None).props("flat no-caps") as button:
                        self._steps[step] = button, ui.spinner(size="18px")
            with box("languages"):
                for code, name in _LANGUAGES.items():
                    button = ui.button(name, on_click=partial(self._switch_language, code), color=None)
                    button.props("flat dense no-caps").classes("current" if code == view.language else "")
        self.update()

    def update(self) -> None:
        work = self._view.work
        for step, (button, spinner) in self._steps.items():
            button.classes(replace="current" if step == self._view.step else "")
            spinner.visible = bool(work.job and work.job.running and work.job_kind == step)

    def _switch_language(self, code: str) -> None:
        ui.navigate.to(self._view.address(language=code))
