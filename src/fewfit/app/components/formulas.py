"""The boxes for formulas, each with its parameters, and the curve of the one that is being typed."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from threading import Event

from nicegui import ui

from fewfit._utils.formatting import number, some
from fewfit.app.components import charts, fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, bullets, hint
from fewfit.app.state.formulas import Sketch, sketch
from fewfit.app.state.job import explain
from fewfit.app.state.source import PreparedTable
from fewfit.app.wording import CONTROLS
from fewfit.estimators.formula.named import LAWS
from fewfit.estimators.formula.summary import Parameter
from fewfit.messages import Message, _
from fewfit.runtime import Cancelled, watching
from fewfit.study.settings import MOST_FORMULAS

_PAUSE_SECONDS = 0.25  # between two keys, after which the formula is fitted


class FormulaPanel:
    """Typing never draws the boxes again, so the cursor stays. `drawn` is called after each fit."""

    def __init__(
        self, view: View, source: PreparedTable, drawn: Callable[[list[Sketch]], Awaitable[None]]
    ) -> None:
        self._view, self._source, self._drawn = view, source, drawn
        self._form, self._stop = view.work.formulas(), Event()
        self._active = len(self._form.texts) - 1
        self._previews: list[ui.element] = []
        title = _("Fit a formula, or find one")
        with fields.folded(view, title, bool(self._form.given or self._form.find)), box("formulas"):
            with box("entries"):
                for at in range(len(self._form.texts)):
                    self._show_box(at)
                self._show_choices()
                if len(self._form.texts) > 1:
                    hint(_("The formulas are ranked in one run, and the first is saved."))
            with ui.element():
                self._chart = ui.echart({})
                self._caption = hint("")
                self._help = box("syntax")
        self._show_help()
        self._show([None] * len(self._previews))
        if self._form.given:
            ui.timer(0, view.handler(partial(self._fit, 0), quiet=True), once=True)

    def _show_box(self, at: int) -> None:
        def turn() -> Awaitable[None]:
            self._active = at
            return self._fit(_PAUSE_SECONDS)

        view, texts = self._view, self._form.texts
        with ui.element():
            with box("line term"):
                field = fields.text(view, CONTROLS["formula"], texts, at, "a*exp(-b*x) + c")
                field.props("spellcheck=false autocomplete=off autocapitalize=off")
                field.on_value_change(view.handler(turn, quiet=True))
                field.on("focus", view.handler(turn, quiet=True), args=[])
                if len(texts) > 1:
                    remove = partial(texts.pop, at)
                    fields.small_button(view, _("Remove this formula"), "close", remove, bare=True)
            self._previews.append(box("finding").props("role=status"))

    def _show_choices(self) -> None:
        view, form = self._view, self._form

        async def pick(name: str) -> None:
            form.texts = [*form.given, name]
            await view.refresh()

        with box("line"):
            if len(form.texts) < MOST_FORMULAS:
                with ui.button(_("Named laws"), icon="list").props("flat dense no-caps"), ui.menu():
                    for name, law in LAWS.items():
                        with ui.menu_item(on_click=view.handler(partial(pick, name))).classes("law"):
                            ui.label(name).classes("name")
                            hint(law.source)
                            ui.label(law.formula)
                fields.small_button(view, _("Add a formula"), "add", lambda: form.texts.append(""))
            targets = self._source.options.get("target", ())  # an assumed one may be the deviations
            names = [name for name in self._source.table.numeric_names if name not in targets]
            names += [form.sd] if form.sd and form.sd not in names else []  # so that it can be cleared
            self._sd = fields.name(
                view, CONTROLS["sd"], names, form.sd, fields.setter(form, "sd"), clearable=True
            ).classes("medium")
            self._find = fields.tick(
                view, _("Find me a short formula"), form.find, fields.setter(form, "find")
            )

    def _show_help(self) -> None:
        with self._help:
            hint(
                _(
                    "Names of columns are inputs, and all other names are parameters. No starting values "
                    "are needed."
                )
            )
            with ui.element():
                for example, meaning in (
                    ("log(y) = a + b/x", _("A left side")),
                    ("a*x^b; b > 0", _("A bound")),
                    ("a*x^b; b = 0.5", _("A fixed value")),
                    ("a[batch]*x^b", _("One value for each level of a category")),
                ):
                    ui.label(example)
                    hint(meaning)
            hint(_("The columns are: {names}.", names=some(self._source.table.names, 20)))

    async def _fit(self, pause: float) -> None:
        """A later call stops this one, whether it is still waiting or already fitting."""
        self._stop.set()
        stop = self._stop = Event()
        await asyncio.sleep(pause)
        if stop.is_set() or self._chart.is_deleted:
            return
        texts, sd = [text.strip() for text in self._form.texts], self._form.sd
        self._chart.classes("stale")
        try:
            with watching(cancel=stop, apart=True):
                found = await asyncio.to_thread(lambda: [self._try(text, sd) for text in texts])
        except Cancelled:
            return
        if not (stop.is_set() or self._chart.is_deleted) and len(found) == len(self._previews):
            self._show(found)
            await self._view.parts_left()
            await self._drawn([each for each in found if isinstance(each, Sketch)])

    def _try(self, text: str, sd: str | None) -> Sketch | Message | None:
        try:
            return sketch(self._source, text, sd) if text else None
        except Cancelled:
            raise
        except Exception as error:
            return explain(error)

    def _show(self, found: list[Sketch | Message | None]) -> None:
        self._sd.visible, self._find.visible = bool(self._form.given), not self._form.given
        for at, (place, each) in enumerate(zip(self._previews, found, strict=True)):
            with place.clear():
                if isinstance(each, Sketch):
                    _show_sketch(each, at == self._active)
                elif each:
                    hint(str(each)).classes("wrong")
        active = found[self._active]
        if isinstance(active, Sketch):
            charts.redraw(self._chart, charts.fitted(active))
            limits = _("A triangle is a result that is only a limit.")
            lines = [active.summary.formula, *[limits] * bool(active.fit.data.limit_sides.any())]
            self._caption.text = "\n".join(lines)
            self._chart.visible = self._caption.visible = True
        elif not (active and self._chart.visible):  # half a formula leaves the last curve, faded
            self._chart.visible = self._caption.visible = False
        self._chart.classes(**{"remove" if isinstance(active, Sketch) else "add": "stale"})
        self._help.visible = not self._chart.visible


def _show_sketch(found: Sketch, is_active: bool) -> None:
    summary = found.summary
    with box("names"):
        hint(_("Inputs"))
        ui.label(", ".join(summary.inputs))
        hint(_("Parameters ± SE"))
        with ui.element():
            for each in summary.parameters:
                ui.label(_estimate(each))
    if is_active:
        bullets([*found.notes, *summary.remarks])


def _estimate(each: Parameter) -> str:
    error = f" ± {number(each.std_error, 2)}" if each.std_error < float("inf") else ""
    return f"{each.name} = {number(each.value)}{error}"
