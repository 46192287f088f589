"""A search for the best settings or the next runs: what it is asked now, and its answer."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from fewfit._utils.formatting import cell_text
from fewfit.api.optimizing import optimize
from fewfit.app.state import typed
from fewfit.app.state.outcome import kept_runs
from fewfit.app.state.run_sheet import Cells, record
from fewfit.app.state.scenario import search_options
from fewfit.app.state.stored import KeptAnswer, KeptWindow, Question, Texts, Upload
from fewfit.app.state.work import Work
from fewfit.app.wording import CONTROLS, in_every_language
from fewfit.data.run_sheet import Heading, RunSheet
from fewfit.data.schema import Column
from fewfit.messages import LANGUAGES, InputError, Message, language, naming_runs
from fewfit.models import Model
from fewfit.optimizer.answer import Answer
from fewfit.reading import to_number
from fewfit.report import trade_off, window_map
from fewfit.report.drawing import Chart
from fewfit.runtime import collecting_notes
from fewfit.study.plan import hash_data

SearchKind = Literal["best", "next"]


def question(work: Work, model: Model, kind: SearchKind) -> Question:
    scenario = work.state.scenario
    options: Question = search_options(scenario, model) | {"model": work.state.model}
    if kind == "next":
        options["explore"] = typed.whole(scenario.count, CONTROLS["runs"]) or 0
        options["candidates"] = scenario.candidates and scenario.candidates.model_dump()
        options["table"] = work.table_version()
        for at in model.structure.blocks:  # they go into a new one
            options["fix"].pop(model.schema.names[at], None)
    return json.loads(json.dumps(options))


def is_asked(work: Work, model: Model, kind: SearchKind) -> bool:
    """Tell whether the kept answer is to what is being asked now."""
    with suppress(InputError):
        answer = work.state.scenario.answers.get(kind)
        return answer is not None and _in_order(answer.question) == _in_order(question(work, model, kind))
    return False


def _in_order(asked: Question) -> Question:
    return asked | {
        name: sorted(asked[name]) for name in ("maximize", "minimize", "require") if name in asked
    }


def fits_run_sheet(work: Work, model: Model) -> bool:
    """Tell whether the model is of this table. One from a file needs only its columns."""
    state, sheet = work.state, work.run_sheet()
    if work.models()[state.model].run and state.model_key not in state.lineage(state.key):
        return False
    return sheet is not None and set(sheet.names) >= {column.heading for column in model.schema.columns}


def must_train_first(work: Work, model: Model) -> bool:
    """Tell whether the run sheet has results that the model has not learned. One from a file never trains."""
    if not (fits_run_sheet(work, model) and (run := work.models()[work.state.model].run)):
        return False
    if not run.data:
        return run.question["file"] != work.table_version()
    source = work.source()
    return not (source and source.dataset and hash_data(source.dataset) == run.data)


def propose(work: Work, model: Model) -> None:
    """Find the next runs by all that the run sheet shows. If that takes training, this returns at once."""

    def search_with_new_model() -> None:
        if (same_kind := f"{work.state.runs[-1].folder}/{model.name}") in work.models():
            work.state.model = same_kind
        work.catch_up()
        with suppress(InputError):  # the question was changed meanwhile, and the page says what it lacks
            if isinstance(trained := work.model(), Model):
                search(work, trained, "next")

    question(work, model, "next")  # a gap in it is refused now, and not after the training
    if fits_run_sheet(work, model) and (sheet := work.run_sheet()):
        sheet.refuse_doubtful_entries()
    if must_train_first(work, model):
        work.start("train", then=search_with_new_model)
    else:
        search(work, model, "next")


def search(work: Work, model: Model, kind: SearchKind) -> None:
    asked, scenario = question(work, model, kind), work.state.scenario  # another may be in use by the end
    offered = work.models()[asked["model"]]
    work.searching.add(kind)
    try:
        if kind == "next" and fits_run_sheet(work, model):
            model = replace(model, sheet=_present_sheet(work, model))
        with naming_runs(kept_runs(offered.path.parent) if offered.run else {}):
            answer = _answer(work, model, kind, asked)
    except InputError as error:
        answer = KeptAnswer(question=asked, error=in_every_language(error.message))
    finally:
        work.searching.discard(kind)
    scenario.answers[kind] = answer
    work.save()
    work.revision += 1  # for a page that was reloaded meanwhile


def whole_answer(work: Work, model: Model) -> Answer:
    """Give the best settings whole, for their figures. After a restart, that takes the search again."""
    asked = question(work, model, "best")
    if not (work.best_found and work.best_found[0] == asked):
        work.best_found = asked, optimize(model, **_options(asked))
    return work.best_found[1]


def _options(asked: Question) -> Question:
    return {name: value for name, value in asked.items() if name not in ("model", "table")}


def redraw_window(work: Work, model: Model) -> None:
    window = _window(work, model, whole_answer(work, model))
    work.state.scenario.answers["best"].window = window


def _present_sheet(work: Work, model: Model) -> RunSheet:
    """Make the sheet of the runs that the model has no result of, and of the numbers for further runs."""
    edited = work.run_sheet()
    assert edited
    with collecting_notes():
        is_learned = ~np.isnan(model.schema.values(edited.table, model.schema.targets)).all(axis=1)
    if not work.models()[work.state.model].run:
        is_learned &= np.array(edited.runs) > 0
    sheet = RunSheet.of(edited.table, model.schema, np.flatnonzero(is_learned))
    numbers = Heading(edited.run_heading, last=edited.number(edited.next_run) - 1)
    others = (heading for heading in sheet.headings if heading.name != numbers.name)
    return replace(sheet, headings=(numbers, *others))


def _answer(work: Work, model: Model, kind: SearchKind, asked: Question) -> KeptAnswer:
    options = _options(asked)
    if listed := options.get("candidates"):
        reading = work.read(Upload(**listed), every_row=True)
        if reading.error and not reading.raw:
            return KeptAnswer(question=asked, error=in_every_language(reading.error))
        options["candidates"] = reading.raw
    found = optimize(model, **options)
    if kind == "best":
        work.best_found = asked, found
    results = (each for each in model.schema.targets if not each.is_failure)
    best = [f"{each.name} = {_result_text(each, found.observed[each.name].item())}" for each in results]
    observed = Message("Best observed, row {row}: {cells}.", row=found.observed.index[0], cells=best)
    own = (_reworded(note, model) for note in found.notes if note not in model.cautions())
    notes = list(map(in_every_language, (observed, *own)))
    cells = found.settings.astype(object).where(found.settings.notna(), None).to_dict("list")
    first = list(cells).index(model.prefix(model.schema.target) + "prediction")
    answer = KeptAnswer(question=asked, settings=cells, added=list(cells)[first:], notes=notes)
    answer.asked = list(map(in_every_language, found.asked))
    if "compromise" in answer.added:
        answer.figure = _drawn(trade_off(found, narrow=True))
    answer.window = _window(work, model, found)
    return answer


def _reworded(note: Message, model: Model) -> Message:
    """A measured input has no lock, so its note names its box."""
    measured = [model.schema.names[at] for at in model.structure.measured]
    if "{setting.fix}" not in note.template or note.values.get("name") not in measured:
        return note
    return Message(
        "“{name}” cannot be set, so it is held at its usual value: {value}. To give another value, type it "
        "into its box under “What if”.",
        **note.values,
    )


def _result_text(target: Column, value: float | str) -> str:
    if not (event := target.event) or isinstance(value, str) or np.isnan(value):
        return cell_text(value if isinstance(value, str) else target.shown(value))
    return f"{value:.0%}" if event.trials else event.values[0] if value else " / ".join(event.others)


def _window(work: Work, model: Model, found: Answer) -> KeptWindow | None:
    if not (window := found.surroundings):
        return None
    names, table = model.schema.names, window.table().dropna()
    inputs = [names[at] for at in sorted(window.ranked)]
    axes = [names[at] for at in window.axes([name for name in work.state.scenario.axes if name in inputs])]
    figure = _drawn(window_map(found, *axes, narrow=True))
    ranges = table.to_dict("list") if len(table) else {}
    return KeptWindow(ranges=ranges, inputs=inputs, axes=axes, figure=figure)


def _drawn(chart: Chart) -> Texts:
    figure = {}
    for code in LANGUAGES:
        with language(code):
            figure[code] = chart.svg()
    return figure


def add_proposed_runs(work: Work, model: Model) -> None:
    """The answer goes with them, so a second click adds nothing."""
    if not (is_asked(work, model, "next") and (sheet := work.run_sheet())):
        return
    answer = work.state.scenario.answers.pop("next")
    runs = pd.DataFrame(answer.settings).drop(columns=answer.added)
    # An input may have been renamed in the answer, to make way for `prediction` or `lower`.
    runs.columns = [name if name in sheet.names else name.removesuffix(" (input)") for name in runs]
    numeric = sheet.table.numeric_names

    def as_cells(run: dict[str, float | str]) -> Cells:
        given = {name: cell for name, cell in run.items() if name in sheet.names and not pd.isna(cell)}
        numbers = {name: to_number(cell) for name, cell in given.items() if name in numeric}
        return given | {name: value for name, value in numbers.items() if value is not None}

    record(work.edits(), sheet.adding([as_cells(run) for run in runs.to_dict("records")]))
