"""Train: choose the models and the effort. Forecasting uses the same form."""

from functools import partial

from nicegui import ui

from fewfit._utils.formatting import some
from fewfit.app.components import fields, questions
from fewfit.app.components.formulas import FormulaPanel
from fewfit.app.components.other_tables import show_takeover
from fewfit.app.components.progress import show_failure, show_progress
from fewfit.app.components.run_sheet import show_queries
from fewfit.app.components.view import Area, View
from fewfit.app.components.widgets import box, card, empty, hint, problem
from fewfit.app.state import typed
from fewfit.app.state.checklist import is_about_roles
from fewfit.app.state.formulas import Sketch, read_laws
from fewfit.app.state.source import PreparedTable
from fewfit.app.state.stored import Kind, Training
from fewfit.app.wording import CONTROLS, PARAMETERS, TERMS
from fewfit.estimators.catalog import BASELINES, CORRECTED, FORMULA, SURFACE, make_estimator
from fewfit.estimators.surface.notation import letters_of
from fewfit.messages import Message, _
from fewfit.runtime import collecting_notes

_EFFORTS = {"quick": Message("Quick"), "normal": Message("Normal"), "thorough": Message("Thorough")}


async def show(view: View) -> None:
    if show_progress(view, "train"):
        return
    if not (source := await view.wait_for(view.work.source)):
        with empty("table_view", _("Training needs a table.")):
            view.link(_("Choose the data"), "data")
        return
    show_failure(view, "train")
    show_reminders(view)
    if source.problem:
        problem(source.problem)
    formulas = view.work.formulas()
    had_formula, asked = bool(formulas.given), await view.wait_for(lambda: source.questions)

    async def show_questions() -> None:
        """A formula itself says which columns are inputs."""
        questions.show_open(view, [each for each in asked if not (had_formula and is_about_roles(each))])

    async def show_models() -> None:
        _show_choices(view, "train", source)

    async def follow(sketches: list[Sketch]) -> None:
        """A formula sets the inputs and the usual models, and its left side may name the target."""
        nonlocal had_formula
        about.text = _about(source, sketches)
        if had_formula != bool(formulas.given):
            had_formula = not had_formula
            await reminders.refresh()
            await models.refresh()

    reminders = Area(show_questions)
    await reminders.refresh()
    with card():
        with ui.element():
            ui.label(_("Which models should be compared?")).classes("title").props(
                "role=heading aria-level=2"
            )
            about = hint(_about(source, []))
        FormulaPanel(view, source, follow)
        models = Area(show_models)
        await models.refresh()
        _show_start(view, "train", source, _("Start training"))


def _about(source: PreparedTable, sketches: list[Sketch]) -> str:
    schemas = [each.fit.data.schema for each in sketches]
    inputs = dict.fromkeys(name for schema in schemas for name in schema.names)
    return _(
        "“{target}” from {inputs}, in {name}",
        target=source.options.get("target") or (schemas[0].results if schemas else source.targets),
        inputs=some(inputs or source.inputs, 12),
        name=source.table.raw.name,
    )


def show_reminders(view: View) -> None:
    """Show what stands between the table that the user has in mind and the one that would be used."""
    state = view.state
    if state.pending and state.table:
        with box("problem line spread"):
            ui.label(
                _(
                    "{name} cannot be read yet, so the table is still {table}.",
                    name=state.pending.name,
                    table=state.table.name,
                )
            )
            view.link(_("Choose the data"), "data", main=False)
    show_takeover(view)
    if sheet := view.work.run_sheet():
        show_queries(view, sheet, with_link=True)


def show_form(view: View, kind: Kind, source: PreparedTable, label: str) -> None:
    _show_choices(view, kind, source)
    _show_start(view, kind, source, label)


def _show_choices(view: View, kind: Kind, source: PreparedTable) -> None:
    training, formulas = view.state.training[kind], view.work.formulas()
    offered = typed.offered_models(kind, formulas)
    models = typed.chosen_models(training, kind, source.is_designed, formulas)

    def tick(name: str, ticked: bool) -> None:
        now = typed.chosen_models(training, kind, source.is_designed, formulas)
        training.models = [each for each in now if each not in (name, FORMULA)] + [name] * ticked

    def show_models(names: list[str]) -> None:
        with box("models"):
            for name in names:
                with fields.tick(view, "", name in models, partial(tick, name)) as check:
                    ui.label(name).classes("name")
                    hint(str(offered[name].about))
                check.props(remove="dense").props["aria-label"] = name

    usual = [
        name
        for name, entry in offered.items()
        if "normal" in entry.usual_at or name == SURFACE or entry.needs
    ]
    if CORRECTED in offered:  # the formulas need the room
        usual = ["auto", CORRECTED, *[SURFACE] * (SURFACE in models)]
    show_models(usual)
    if kind == "train" and SURFACE in models:
        _show_terms(view, training, source)
    with box("line"):
        ui.label(_("Effort")).classes("name")
        fields.toggle(view, _EFFORTS, training, "effort")
        hint(_("How long the searches run. Quick is enough for a first look."))
    with fields.folded(
        view,
        _("More models, which reviewers often ask for"),
        bool(set(models) - {*usual, FORMULA} or training.against),
    ):
        show_models([name for name in offered if name not in usual])
        if kind == "train":
            tools = {name: str(title) for name, title in BASELINES.items()}
            fields.several(
                view, CONTROLS["against"], tools, training.against, fields.setter(training, "against")
            )
    with fields.folded(view, CONTROLS["params"]):
        _show_advanced(view, kind, training, models)


def _show_start(view: View, kind: Kind, source: PreparedTable, label: str) -> None:
    async def begin() -> None:
        if kind == "train" and (formulas := view.work.formulas()).given:
            with collecting_notes():  # a mistake is refused now, and not after a process has started
                await view.wait_for(partial(read_laws, source, formulas.given, formulas.sd))
        view.work.start(kind)
        await view.go(kind)

    with box("line"):
        view.button(label, begin, "play_arrow", main=True)
        hint(_("Every model is scored on rows that it has not seen."))


def _show_terms(view: View, training: Training, source: PreparedTable) -> None:
    with box("fields"):
        fields.choice(view, CONTROLS["terms"], TERMS, training.terms, fields.setter(training, "terms"))
        if training.terms == "list":
            fields.text(view, _("Terms, with commas between"), training, "listed_terms", "A, B, A*B, A^2")
    if training.terms == "list" and source.dataset:
        pairs = zip(letters_of(source.inputs, source.dataset.structure.blocks), source.inputs, strict=True)
        hint(", ".join(f"{letter} = {name}" for letter, name in pairs if letter != name))


def _show_advanced(view: View, kind: Kind, training: Training, models: list[str]) -> None:
    with box("fields"):
        saved = next(iter(models), None)
        fields.choice(
            view,
            CONTROLS["models"],
            dict(zip(models, models, strict=True)),
            saved,
            fields.setter(training, "favourite"),
        )
        fields.text(view, CONTROLS["folds"], training, "folds", _("automatic"))
        fields.text(view, CONTROLS["holdout"], training, "holdout", "0")
        if kind == "train":
            fields.text(view, CONTROLS["repeats"], training, "repeats", "1")
        fields.text(view, CONTROLS["seed"], training, "seed", "0")
    for model in models:
        defaults = make_estimator(model, training.effort).get_params()
        given = training.params.setdefault(model, {})
        if names := [name for name in PARAMETERS if name in defaults]:
            with fields.folded(view, _("Parameters of {name}", name=model)), box("fields"):
                for name in names:
                    given.setdefault(name, "")
                    usual = _("automatic") if defaults[name] is None else str(defaults[name])
                    fields.text(view, PARAMETERS[name], given, name, usual)
