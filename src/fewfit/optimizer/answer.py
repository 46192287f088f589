"""`fewfit.optimize`: from the user's question to a table of settings."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewfit.arrays import Array
from fewfit.data import Source
from fewfit.data.run_sheet import Heading, RunSheet
from fewfit.data.schema import Column, Limits
from fewfit.messages import InputError, Message
from fewfit.models.forecaster import Forecaster
from fewfit.models.interval import LEVEL
from fewfit.models.model import Model, with_columns
from fewfit.models.network import in_bulk
from fewfit.optimizer.best import best_settings, compromise
from fewfit.optimizer.conditions import held_inputs, make_space
from fewfit.optimizer.explore import axial_runs, next_runs
from fewfit.optimizer.goal import Goal, Sums, make_conditions, make_goals
from fewfit.optimizer.question import Question
from fewfit.optimizer.runs import Runs
from fewfit.optimizer.tables import figures_of, read_candidates, settings_frame
from fewfit.runtime import collecting_notes, note, repeat, working
from fewfit.threads import serial_math

MAX_EXPERIMENTS = 100
_DIGITS = 6  # of a best setting


@dataclass(frozen=True)
class Answer:
    """The result of `optimize`.

    Attributes
    ----------
    settings : DataFrame
        The inputs, then the columns of `predict`, the best first. Next runs are in the table's own layout.
    observed : DataFrame
        The best of the user's rows, with its responses. The index is its number in the file.
    goals, observed_goals : DataFrame
        Each goal's value in the settings, and in the user's rows that met the specs.
    notes : tuple of Message
    """

    settings: pd.DataFrame
    observed: pd.DataFrame
    goals: pd.DataFrame
    observed_goals: pd.DataFrame
    notes: tuple[Message, ...]


@working(Message("Searching for settings"))
def optimize(
    model: Model | Forecaster,
    *,
    maximize: Sums = False,
    minimize: Sums = False,
    match: float | None = None,
    fix: Mapping[str, object] | None = None,
    ranges: Mapping[str, Limits] | None = None,
    require: str | Sequence[str] = (),
    min_chance: float = 0.9,
    explore: int | None = None,
    candidates: Source | None = None,
    extrapolate: bool = False,
    level: float = LEVEL,
) -> Answer:
    """Find the best settings, a trade-off between goals, or the next runs. A question always gets one answer.

    Parameters
    ----------
    maximize, minimize : bool, str or list of str
        Each is a response, or a linear sum such as "0.1*cement + 2*admixture". True is the only response.
    match : float, optional
        A value for the only response to reach.
    fix : dict, optional
        Inputs to hold, such as {"machine": "B", "speed": 1200}. One that was fitted as `measured`, or is in
        an open question, is otherwise held at its usual value.
    ranges : dict, optional
        Limits, such as {"temperature": (150, 180)}. None leaves an end where the data has it. A third item,
        "int" or "log", asks for whole numbers or a log scale.
    require : str or list of str
        Linear constraints on the inputs, such as "a + b <= 100", and specs, such as "strength >= 40".
    min_chance : float, default=0.9
        The least `chance_in_spec` that an answer may have, if any setting has that much.
    explore : int, optional
        Propose up to this many runs instead, each with its `expected_improvement`.
    candidates : DataFrame or path, optional
        The only settings that `explore` may choose from.
    extrapolate : bool, default=False
        Allow settings that are not in range.
    """
    if not isinstance(model, Model):
        raise InputError(
            "A forecasting model has no settings to optimize: its inputs are past values. "
            "Give a model that was fitted to a table."
        )
    goals = make_goals(model.schema, maximize, minimize, match)
    constraints, specs = make_conditions(model.schema, require)
    if not (goals or specs):
        raise InputError(
            "Give a goal: {setting.maximize}, {setting.minimize}, {setting.match} or a spec on a response."
        )
    if explore is not None and explore not in range(1, MAX_EXPERIMENTS + 1):
        raise InputError("{setting.explore} takes a whole number from 1 to {most}.", most=MAX_EXPERIMENTS)
    if candidates is not None and not explore:
        raise InputError("{setting.candidates} goes with {setting.explore}.")
    if not 0 < min_chance < 1:
        raise InputError("{setting.min_chance} must lie between 0 and 1, such as 0.9.")
    # Finding out is the purpose of the next runs, so they may go wherever the user says that they can.
    extrapolate = extrapolate or bool(
        explore and (ranges or model.structure.ranges or candidates is not None)
    )
    inputs, runs, listed = model.schema.inputs, Runs.of(model), None
    is_heavy = len(goals) + len(specs) > 1 or candidates is not None
    with collecting_notes() as notes, serial_math(), in_bulk(is_heavy):
        repeat(*model.cautions(level))
        held = held_inputs(model, fix or {}, ranges or {})
        if candidates is not None:
            inputs, listed = read_candidates(candidates, model, held)
        space = make_space(model, runs, held, ranges or {}, constraints, extrapolate, listed)
        question = Question(model, runs, space, goals, specs, min_chance, extrapolate)
        X, settings = (
            _next_runs(question, inputs, explore, listed, level) if explore else _best(question, level)
        )
        observed = _observed(question, None if explore else settings.iloc[0])
        met = question.shortfalls() == 0
        return Answer(
            settings,
            observed,
            _values(goals, X, question.predict(X)),
            _values(goals, runs.X[met], runs.Y[met]),
            tuple(notes),
        )


def _values(goals: Sequence[Goal], X: Array, Y: Array) -> pd.DataFrame:
    return pd.DataFrame({goal.name.removeprefix("goal: "): goal.value(X, Y) for goal in goals})


def _best(question: Question, level: float) -> tuple[Array, pd.DataFrame]:
    X = question.tidied(best_settings(question, level), _DIGITS)
    figures = figures_of(question, X, level, searched=True)
    if len(question.goals) > 1:
        figures["compromise"] = np.arange(len(X)) == compromise(question.losses(X))
    if not figures["in_range"].all():
        note("Settings that are not in range are guesses, and so are their intervals.")
    return X, with_columns(settings_frame(question.model.schema.inputs, X), figures)


def _next_runs(
    question: Question, inputs: Sequence[Column], count: int, listed: Array | None, level: float
) -> tuple[Array, pd.DataFrame]:
    if listed is not None and not len(listed := listed[question.space.allows(listed, slack=0.02)]):
        raise InputError("No candidate meets the conditions.")
    axial = None if listed is not None else axial_runs(question, count)
    X, gains, repeats = axial or next_runs(question, count, listed)
    figures = figures_of(question, X, level, searched=False) | {
        "expected_improvement": gains,
        "repeat": repeats,
    }
    if not figures["in_range"].all():
        note("Some runs go beyond those so far, to find out. Their predictions are guesses.")
    schema = question.model.schema
    sheet = question.model.sheet or RunSheet(tuple(Heading(column.name) for column in schema.columns), X[:0])
    blocks = {inputs[at].name: _new_block(inputs[at].categories) for at in question.model.structure.blocks}
    return X, with_columns(sheet.laid_out(settings_frame(inputs, X).assign(**blocks)), figures)


def _new_block(labels: Sequence[str]) -> str:
    """Further runs are done at another time. After Block 1 and Block 2 comes Block 3."""
    stem = labels[0].rstrip("0123456789") if labels[0][-1].isdigit() else ""
    return next(
        label for number in itertools.count(len(labels) + 1) if (label := f"{stem}{number}") not in labels
    )


def _observed(question: Question, first: pd.Series | None) -> pd.DataFrame:
    """The best of the user's rows, with a note on how the first answer stands to it."""
    runs, schema, best = question.runs, question.model.schema, question.ranked_runs()[:1]
    frame = settings_frame(schema.inputs, runs.given[best]).join(
        pd.DataFrame(runs.Y[best], columns=schema.responses)
    )
    goal = question.goals[0] if len(question.goals) == 1 else None
    if runs.rows[best] < 0:
        note("The best observed row is in the test table.")
    if question.shortfalls()[best]:
        note("No observed row meets the specs. The one shown comes closest.")
    elif not question.space.allows(runs.X[best], slack=0.02)[0]:
        note("The best observed row does not meet your conditions.")
    elif first is not None and goal and goal.match is None and goal.name in schema.responses:
        prefix = question.model.prefix(goal.name)
        if goal.sign * (first[prefix + ("lower" if goal.sign > 0 else "upper")] - frame[goal.name][0]) > 0:
            note("The first setting's whole interval beats the best observed row. Confirm it with a run.")
        else:
            note(
                "The first setting is not certain to beat the best observed row. Confirm it with a run, or "
                "use {setting.explore} to plan experiments."
            )
    return frame.set_axis(pd.Index(np.abs(runs.rows[best]), name="row"))
