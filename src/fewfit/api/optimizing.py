"""`fewfit.optimize`: from the user's question to a table of settings."""

from collections.abc import Mapping, Sequence

from fewfit._utils.arguments import checked
from fewfit._utils.threads import serial_math
from fewfit.data import Source
from fewfit.data.schema import Limits
from fewfit.experiments.circumstances import in_one_block
from fewfit.experiments.next_runs import next_runs_table
from fewfit.messages import InputError, Message, naming_runs
from fewfit.models.forecaster import Forecaster
from fewfit.models.model import Model
from fewfit.models.network import in_bulk
from fewfit.models.tolerances import Tolerance
from fewfit.models.uncertainty.shape import LEVEL
from fewfit.optimizer.answer import Answer, best_observed, best_table, goal_values, window_of
from fewfit.optimizer.conditions import held_inputs, make_space
from fewfit.optimizer.goal import Sums, make_conditions, make_goals
from fewfit.optimizer.question import Question
from fewfit.optimizer.record import in_words
from fewfit.optimizer.runs import Runs
from fewfit.optimizer.tables import read_candidates
from fewfit.runtime import collecting_notes, note, repeat, working

MAX_EXPERIMENTS = 100  # a stated limit on one batch of next runs


@checked
@working(Message("Searching for settings"))
def optimize(
    model: Model | Forecaster,
    *,
    maximize: Sums = False,
    minimize: Sums = False,
    match: float | str | None = None,
    fix: Mapping[str, object] | None = None,
    ranges: Mapping[str, Limits] | None = None,
    require: str | Sequence[str] = (),
    tolerance: Tolerance = None,
    min_chance: float = 0.9,
    explore: int | None = None,
    candidates: Source | None = None,
    extrapolate: bool = False,
    level: float = LEVEL,
) -> Answer:
    """Find the best settings, a trade-off between goals, or the next runs. The search is deterministic.

    Parameters
    ----------
    model : Model
        From a study, or from `load`.
    maximize, minimize : bool, str or list of str
        Each is a response, or a linear sum such as "0.1*cement + 2*admixture". True means the only response.
        A sum may have a name, as in "cost = 0.1*cement + 2*admixture", which `require` may then use.
    match : float, optional
        A value for the only response to reach.
    fix : dict, optional
        Inputs to hold, such as {"machine": "B", "speed": 1200}. One that was fitted as `measured`, or is in
        an open question, is otherwise held at its usual value.
    ranges : dict, optional
        Limits, such as {"temperature": (150, 180)}. None leaves an end where the data has it. A third item
        is the step of a dial, as in (150, 180, 5), or "int" for whole numbers, or "log" for a log scale.
    require : str or list of str
        Linear constraints on the inputs, such as "a + b <= 100", and specs, such as "strength >= 40".
    tolerance : dict, optional
        How far inputs stray from their settings, such as {"temperature": 2, "speed": "5%"}. In each run, an
        input lies anywhere within ± that much, with every value as likely. `chance_in_spec` allows for it.
    min_chance : float, default=0.9
        The least `chance_in_spec` that an answer may have, if any setting has that much.
    explore : int, optional
        Propose up to this many runs instead, each with its `expected_improvement`.
    candidates : DataFrame or path, optional
        The only settings that `explore` may choose from.
    extrapolate : bool, default=False
        Allow settings that are not in range.
    level : float, default=0.9
        The share of true values that the intervals should cover.
    """
    if not isinstance(model, Model):
        raise InputError(
            "A forecasting model has no settings to optimize: its inputs are past values. "
            "Give a model that was fitted to a table."
        )
    with collecting_notes() as remarks:
        goals = make_goals(model, maximize, minimize, match)
        constraints, specs = make_conditions(model.schema, require, goals)
    if not goals and all(spec.is_implied for spec in specs):
        raise InputError(
            "Give a goal: {setting.maximize}, {setting.minimize}, {setting.match} or a spec on a response."
        )
    if explore is not None and explore not in range(1, MAX_EXPERIMENTS + 1):
        raise InputError("{setting.explore} takes a whole number from 1 to {most}.", most=MAX_EXPERIMENTS)
    if candidates is not None and not explore:
        raise InputError("{setting.candidates} works only together with {setting.explore}.")
    if not 0 < min_chance < 1:
        raise InputError("{setting.min_chance} must lie between 0 and 1, such as 0.9.")
    fix, ranges = fix or {}, ranges or {}
    # The next runs are there to explore, so they may go wherever the user allows.
    has_ends = any(end not in (None, "") for limits in ranges.values() for end in limits[:2])
    extrapolate = extrapolate or bool(
        explore and (has_ends or model.structure.ranges or candidates is not None)
    )
    inputs, runs, listed = model.schema.inputs, Runs.of(model), None
    is_heavy = len(goals) + len(specs) > 1 or candidates is not None or bool(tolerance)
    with collecting_notes() as notes, serial_math(), in_bulk(is_heavy):
        repeat(*model.cautions(level), *remarks)
        held = held_inputs(model, runs, fix, ranges, is_planning=bool(explore))
        if candidates is not None:
            with naming_runs({}):  # its rows are none of the model's
                inputs, listed = read_candidates(candidates, model, held)
        space = make_space(model, runs, held, ranges, constraints, extrapolate, listed)
        tolerances = model.tolerances(tolerance)
        if tolerances and not specs:
            note("Tolerances move the answer only if there is a spec on a response.")
        question = Question(model, runs, space, goals, specs, min_chance, extrapolate, tolerances)
        if explore:
            question = in_one_block(question, assumed := held.keys() - fix.keys())
            X, settings = next_runs_table(question, inputs, explore, listed, assumed, level)
        else:
            X, settings = best_table(question := question.attainable(), level)
        observed = best_observed(question, None if explore else settings.iloc[0])
        window = None if explore else window_of(question, X, settings)
        met = question.shortfalls() == 0
        return Answer(
            settings,
            observed,
            goal_values(goals, X, question.predict(X)),
            goal_values(goals, runs.X[met], runs.Y[met]),
            tuple(notes),
            model.verdict,
            model.schema,
            window,
            tuple(in_words(question, fix, ranges, level)),
        )
