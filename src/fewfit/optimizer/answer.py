"""The answer to a question: the best settings as a table, beside the best row that was observed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit._utils.display import Displayed
from fewfit._utils.formatting import cell_text
from fewfit.data import Schema
from fewfit.data.tables.own_columns import with_columns
from fewfit.messages import Message
from fewfit.models.verdict import Verdict
from fewfit.optimizer.best import best_settings
from fewfit.optimizer.goal import Goal, sum_columns
from fewfit.optimizer.pareto import compromise
from fewfit.optimizer.question import Question
from fewfit.optimizer.space import ROUNDED_SUM
from fewfit.optimizer.tables import figures_of, settings_frame
from fewfit.optimizer.window import Window
from fewfit.runtime import note


@dataclass(frozen=True, repr=False)
class Answer(Displayed):
    """The result of `optimize`.

    Attributes
    ----------
    settings : DataFrame
        The inputs, then the columns of `predict`, the best first. Next runs are in the table's own layout.
    observed : DataFrame
        The best of the user's rows, with its responses and each goal that is a sum. The index is its number
        in the file. A result that is only a limit is text, such as ">8064".
    goals, observed_goals : DataFrame
        Each goal's value in the settings, and in the user's rows that met the specs.
    notes, asked : tuple of Message
        The warnings and remarks, and a line for each goal and condition.
    verdict : Verdict
        The model's.
    window : DataFrame or None
        With specs: each `input`, its `setting`, and the `low` and `high` between which it may be set. These
        are around the first setting, or the compromise. They are NaN if it lacks the minimum chance.
    """

    settings: pd.DataFrame
    observed: pd.DataFrame
    goals: pd.DataFrame
    observed_goals: pd.DataFrame
    notes: tuple[Message, ...]
    verdict: Verdict
    schema: Schema  # which says how each column is written
    surroundings: Window | None = None  # from which the window is drawn
    asked: tuple[Message, ...] = ()

    @property
    def window(self) -> pd.DataFrame | None:
        return self.surroundings and self.surroundings.table()


def goal_values(goals: Sequence[Goal], X: Array, Y: Array) -> pd.DataFrame:
    return pd.DataFrame({goal.name: goal.value(X, Y) for goal in goals})


def best_table(question: Question, level: float) -> tuple[Array, pd.DataFrame]:
    X = best_settings(question, level)
    figures = figures_of(question, X, level, searched=True)
    # Settings that lack the minimum chance were chosen without regard to the goals, so they are no front.
    if len(question.goals) > 1 and np.all(figures.get("chance_in_spec", 1) >= question.min_chance - 1e-9):
        figures["compromise"] = np.arange(len(X)) == compromise(question.losses(X))
    if not figures["in_range"].all():
        note(
            "Settings that are not in range are extrapolations. Their predictions and intervals are guesses."
        )
    return X, with_columns(settings_frame(question.model.schema.inputs, X), figures)


def window_of(question: Question, X: Array, settings: pd.DataFrame) -> Window | None:
    """Find the window around the first setting, or the compromise. There is none without specs or numbers."""
    if not question.specs:
        return None
    chosen = int(settings["compromise"].argmax()) if "compromise" in settings else 0
    window = Window.around(question, X[chosen])
    if window.ends is not None and (tight := window.inputs[np.equal(*window.ends)[window.inputs]]).size:
        note(
            "The window leaves no room for: {names}. The setting lies at the edge of what is allowed. For a "
            "wider window, give the specs and no goal, or lower {setting.min_chance}.",
            names=[question.model.schema.names[at] for at in tight],
        )
    return window if len(window.ranked) else None


def best_observed(question: Question, first: pd.Series | None) -> pd.DataFrame:
    """Find the best of the user's rows, and note whether the first answer beats it."""
    runs, schema, best = question.runs, question.model.schema, question.ranked_runs()[:1]
    frame = settings_frame(schema.inputs, runs.given[best]).join(
        pd.DataFrame(runs.Y[best], columns=schema.responses)
    )
    sides = dict(zip(schema.responses, runs.sides[best[0]].tolist(), strict=True))
    for name in filter(sides.get, sides):
        frame[name] = " ><"[sides[name]] + cell_text(float(frame[name][0]))
    exact = np.where(runs.sides[best] == 0, runs.Y[best], np.nan)
    frame = with_columns(frame, sum_columns(question.goals, runs.given[best], exact))
    goal = question.goals[0] if len(question.goals) == 1 else None
    if runs.rows[best] < 0:
        note("The best observed row is in the test table.")
    if question.shortfalls()[best]:
        note("No observed row meets the specs. The one shown comes closest.")
    elif not question.space.allows(runs.X[best], slack=ROUNDED_SUM)[0]:
        note(
            "The best observed row is outside the search: it differs in a held input, or breaks a condition."
        )
    elif first is not None and goal and goal.match is None and goal.name in schema.responses:
        worse_end = first[question.model.prefix(goal.name) + ("lower" if goal.sign > 0 else "upper")]
        seen = runs.Y[best[0], schema.responses.index(goal.name)]
        if goal.sign * (worse_end - seen) > 0 and sides[goal.name] != goal.sign:
            note("The first setting's whole interval beats the best observed row. Confirm it with a run.")
        else:
            note(
                "The first setting is not certain to beat the best observed row. Confirm it with a run, or "
                "use {setting.explore} to plan experiments."
            )
    return frame.set_axis(pd.Index(np.abs(runs.rows[best]), name="row"))
