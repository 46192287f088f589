"""A running job: how far each model is, how its searches converge, and the way to stop it."""

import math
import time

from nicegui import ui

from fewfit import kernels
from fewfit.app.components import charts
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, card, hint, problem
from fewfit.app.state.job import Job
from fewfit.app.state.stored import Kind
from fewfit.messages import Translated, _


def show_progress(view: View, kind: Kind) -> bool:
    """Show this step's running job, and tell whether it has one."""
    job = view.work.job
    if not (job and job.running and view.work.job_kind == kind):
        return False
    panel = _Panel(view, job)
    panel.update()
    ui.timer(0.4, view.handler(panel.update, quiet=True))
    return True


def show_failure(view: View, kind: Kind) -> None:
    """Say why the last run gave no results, for as long as the same is being asked."""
    if failure := view.state.chosen.failures.get(kind):
        shown = problem(Translated(failure.reason))
        view.follow(lambda: shown.set_visibility(view.work.answers_present_question(kind, failure.question)))


def _bar(size: str) -> ui.linear_progress:
    return ui.linear_progress(show_value=False, size=size).props("rounded instant-feedback")


class _Panel:
    def __init__(self, view: View, job: Job) -> None:
        self._job = job
        self._bars: dict[str, tuple[ui.linear_progress, ui.label]] = {}
        self._charts: dict[str, ui.echart] = {}
        with card():
            with box("line spread"):
                with ui.element():
                    self._status = ui.label().classes("title")
                    self._clock = hint("")
                view.button(_("Cancel"), job.cancel, "stop").props("color=negative")
            self._total = _bar("10px")
            if not kernels.is_cached():
                hint(str(kernels.COMPILING))
            self._models = box("bars")
        self._curves = box("searches")

    def update(self) -> None:
        job = self._job
        planned = dict(job.planned)  # a copy, as another thread adds to it
        if not planned:
            self._status.text = _("Starting…")
        elif job.finished.total() < sum(planned.values()):
            self._status.text = _("Training: {done:.0%} done", done=job.done)
        else:
            self._status.text = _("Checking the model and drawing the report…")
        self._clock.text = _(
            "{seconds:.0f} s so far. Closing the page does not stop the run.",
            seconds=time.monotonic() - job.began,
        )
        self._total.value = job.done
        for name, count in planned.items():
            if name not in self._bars:
                with self._models:
                    ui.label(name)
                    self._bars[name] = _bar("6px"), hint("")
            bar, label = self._bars[name]
            bar.value, label.text = job.finished[name] / count, f"{job.finished[name]} / {count}"
        self._draw_curves()

    def _draw_curves(self) -> None:
        by_model: dict[str, list[list[float | None]]] = {}
        for (name, _stage), (_problem, curve) in dict(self._job.curves).items():
            by_model.setdefault(name, []).append([best if math.isfinite(best) else None for best in curve])
        for name, curves in by_model.items():
            if name not in self._charts:
                with self._curves, card(name, _("Best fitness so far: one line for each fit.")):
                    self._charts[name] = ui.echart({}).classes("convergence")
            charts.redraw(self._charts[name], charts.convergence(curves))
