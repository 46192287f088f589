"""Bayes-ISSA-BP: Bayesian optimisation tunes a sparrow search, which searches BP's starting weights."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import function_name
from fewfit.estimators.base import History, NetworkRegressor, Seed
from fewfit.estimators.description import Description
from fewfit.estimators.layout import (
    ACTIVATIONS,
    HIDDEN,
    Hidden,
    Layout,
    describe_layers,
    drop_outlying_networks,
)
from fewfit.estimators.own_search import Objective, OwnSearch, run_own_search
from fewfit.estimators.parameters import (
    FLAG,
    FUNCTION,
    JOBS,
    POSITIVE,
    between,
    either,
    one_of,
    one_or_two,
    optional,
    pair,
    whole,
)
from fewfit.estimators.references import GENETIC_ALGORITHM, PARTICLE_SWARM, SPARROW_SEARCH
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import ScalingPair
from fewfit.estimators.trainer import (
    REGULARISED_EPOCHS,
    TRAINERS,
    Scaled,
    Schedule,
    Trainer,
    check_divergence,
)
from fewfit.estimators.weight_search import PopulationSearch, Trial, WeightSearch
from fewfit.messages import Message
from fewfit.models import Network
from fewfit.runtime import repeat
from fewfit.search.bayesian import BayesianSearch
from fewfit.search.genetic import GeneticSearch, RandomSearch
from fewfit.search.sparrow import SparrowSearch, SparrowSettings
from fewfit.search.swarm import ParticleSwarm

Tunable = float | tuple[float, float]
Values = dict[str, Any]  # one trial's settings, by name

# These bound the time.
_SEARCH_ROWS = 600
_FINAL_ROWS = 20_000
_SEARCH_EPOCHS, _FINAL_EPOCHS = 100, 200
_MOST_PENALISED_INPUTS = 30  # a penalty for each input needs the full system of equations

# Tuned: benchmarks/corpus.py --constants varies this.
_RANKING_EPOCHS = 3  # a committee is no better for starts that were ranked by longer training

_SPARROW_SETTINGS = ("population", "n_iterations", "p_max", "p_min", "scout_share", "alarm_threshold")
_WHOLE_SETTINGS = ("population", "n_iterations", "hidden")
_SEARCHES = {
    "issa": Message("an improved sparrow search under Bayesian optimisation {ref}", ref=SPARROW_SEARCH),
    "untuned-issa": Message("an improved sparrow search {ref}", ref=SPARROW_SEARCH),
    "ssa": Message("a sparrow search {ref}", ref=SPARROW_SEARCH),
    "ga": Message("a genetic algorithm {ref}", ref=GENETIC_ALGORITHM),
    "pso": Message("a particle swarm {ref}", ref=PARTICLE_SWARM),
    "restart": Message("random starts"),
}


@dataclass(eq=False, repr=False)
class BayesISSABPRegressor(NetworkRegressor):
    """Predict with a committee of BP networks whose starting weights are found by a sparrow search.

    BP trains from given starting weights and returns its error on inner validation rows. The improved
    sparrow search algorithm (ISSA) searches those weights in [−1, 1]. Bayesian optimisation tunes ISSA:
    where a parameter may be a pair, (low, high) is tuned and a number is fixed. Networks are then trained
    from the best distinct starts, and averaged.

    Parameters
    ----------
    hidden : int, pair of int or None, default=None
        Units in each hidden layer. None takes one layer of sqrt(inputs + 1) + 7, fewer for wide tables.
    activation : {"tanh", "sigmoid"}, default="tanh"
        The hidden units' activation function.
    n_trials, n_random_trials : int, default=10, 4
        The number of sparrow searches, and how many have random settings before the Gaussian process guides.
    plus : bool, default=True
        Whether to explore more when the next trial would over-exploit.
    population, n_iterations : int or pair of int, default=(10, 20), (6, 14)
        The number of sparrows, and of iterations, in one search.
    p_max, p_min : float or pair of float, default=(0.2, 0.4), (0.05, 0.15)
        The producers' share of the sparrows in the first and the last iteration.
    scout_share, alarm_threshold : float or pair of float, default=(0.1, 0.3), (0.6, 0.9)
        The scouts' share of the sparrows, and the threshold ST above which producers take a random step.
    chaos : {"tent", "logistic"} or None, default="tent"
        The chaotic map that places the starting population. None is uniform.
    falling_producers : bool, default=True
        False keeps the producers' share at `p_max`.
    mutation : {"cauchy", "opposition"} or None, default="cauchy"
        The move of a best sparrow that has stalled. None makes no such move.
    hidden_range : pair of int or None, default=None
        Tune the size of a single hidden layer within (low, high), in place of `hidden`.
    trainer : {"lm", "gd"}, default="lm"
        Levenberg-Marquardt or gradient descent, inside the search.
    learning_rate : float or pair of float, default=0.01
        The step size of gradient descent, tuned or fixed inside a search whose `trainer` is "gd".
    search_epochs : int or None, default=None
        The most epochs inside the search, where training stops early. None is 100, or 3 where LM only ranks
        the starts of a committee that the `final_trainer` "bayes" trains afresh.
    final_epochs : int or None, default=None
        The most epochs after the search. None is 50 for the `final_trainer` "bayes", and otherwise 200.
    search_patience, search_mu : int and float, default=3, 1.0
        Inside the search, LM's epochs without a gain and its first damping. MATLAB's 6 and 0.001 take longer,
        for little gain: from random weights, the first steps at 0.001 are all rejected.
    validation_share : float, default=0.25
        The share of rows that score the starting weights.
    n_members : int, default=16
        The size of the committee. 1 keeps the best network alone.
    final_trainer : {"bayes", "lm", "gd"}, default="bayes"
        Bayesian regularisation trains on all rows. The others keep validation rows aside to stop early.
    search : {"issa", "untuned-issa", "ssa", "ga", "pso", "restart"} or function, default="issa"
        Only "issa" has the Bayesian level. The others are for comparison: one run of ISSA, of plain sparrow
        search, a genetic algorithm, a particle swarm or random starts, with the middle of each pair of
        settings. All get n_trials × population × (n_iterations + 1) trainings, at those middles.
        Your own is called as `search(objective, lower, upper)`, and is stopped when that budget is spent.
        `objective(points)` scores each row of an array, and lower is better. `objective.rng` is a seeded
        generator, and `objective.budget`, `.left` and `.population` count points. What it returns is ignored.
    log_inputs : bool, default=True
        Whether to take logarithms of inputs that are skewed to the right.
    log_target : bool, default=True
        Whether half of a regularised committee learns the logarithm of a target that is skewed to the right.
    ordered : bool, default=False
        Whether the rows are in time order, so that the validation rows are the last ones.
    n_jobs : int or None, default=None
        The number of threads, which never changes the result. None uses every core.
    random_state : int, RandomState or None, default=None
        An int makes the fit repeatable.

    Attributes
    ----------
    network_ : Network
        The fitted committee, as plain arrays.
    history_ : dict
        The `trials`, each with its settings and score; the index of the `best_trial` and its `fitness`
        (validation RMSE) by iteration; the `convergence`, as pairs of trainings spent and the best so far;
        and the search's `budget`, `trainings` and `epochs` in all. A repeated start is a training of no
        epochs. `outside` counts the points that your own search put outside the box.
    n_features_in_ : int
        The number of inputs seen in `fit`.

    References
    ----------
    Xue and Shen (2020). A novel swarm intelligence optimization approach: sparrow search algorithm.
    doi:10.1080/21642583.2019.1708830

    Examples
    --------
    >>> X, y = [[x] for x in range(30)], [x**2 for x in range(30)]
    >>> BayesISSABPRegressor(n_trials=2, population=5, random_state=0).fit(X, y).score(X, y) > 0.99
    True
    """

    hidden: Hidden = field(default=None, metadata=HIDDEN)
    _: KW_ONLY
    activation: str = field(default="tanh", metadata=ACTIVATIONS)
    n_trials: int = field(default=10, metadata=whole(1))
    n_random_trials: int = field(default=4, metadata=whole(1))
    plus: bool = field(default=True, metadata=FLAG)
    population: Tunable = field(default=(10, 20), metadata=one_or_two(whole(2)))
    n_iterations: Tunable = field(default=(6, 14), metadata=one_or_two(whole(0)))
    p_max: Tunable = field(default=(0.2, 0.4), metadata=one_or_two(between(0, 1)))
    p_min: Tunable = field(default=(0.05, 0.15), metadata=one_or_two(between(0, 1)))
    scout_share: Tunable = field(default=(0.1, 0.3), metadata=one_or_two(between(0, 1)))
    alarm_threshold: Tunable = field(default=(0.6, 0.9), metadata=one_or_two(between(0, 1)))
    chaos: str | None = field(default="tent", metadata=one_of("tent", "logistic", None))
    falling_producers: bool = field(default=True, metadata=FLAG)
    mutation: str | None = field(default="cauchy", metadata=one_of("cauchy", "opposition", None))
    hidden_range: tuple[int, int] | None = field(default=None, metadata=optional(pair(whole(1))))
    trainer: str = field(default="lm", metadata=one_of("lm", "gd"))
    learning_rate: Tunable = field(default=0.01, metadata=one_or_two(POSITIVE))
    search_epochs: int | None = field(default=None, metadata=optional(whole(0)))
    final_epochs: int | None = field(default=None, metadata=optional(whole(0)))
    search_patience: int = field(default=3, metadata=whole(1))
    search_mu: float = field(default=1.0, metadata=POSITIVE)
    validation_share: float = field(default=0.25, metadata=between(0.01, 0.9))
    n_members: int = field(default=16, metadata=whole(1))
    final_trainer: str = field(default="bayes", metadata=one_of("bayes", "lm", "gd"))
    search: str | OwnSearch = field(default="issa", metadata=either(one_of(*_SEARCHES), FUNCTION))
    log_inputs: bool = field(default=True, metadata=FLAG)
    log_target: bool = field(default=True, metadata=FLAG)
    ordered: bool = field(default=False, metadata=FLAG)
    n_jobs: int | None = field(default=None, metadata=JOBS)
    random_state: Seed = None

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        scaler = ScalingPair.logged(rows, self.log_inputs).unsaturated()
        train, validation = self._split(rows.sample(_SEARCH_ROWS, rng), scaler, rng)
        search = WeightSearch(train, validation, scaler.target.spread[0], self._threads(), self.n_members)
        search_rng, final_rng = rng.spawn(2)
        settings, trials = (self._tuned if self.search == "issa" else self._untuned)(search, search_rng)
        best = int(np.argmin([trial.curve[-1] for trial in trials]))
        history = {
            "fitness": trials[best].curve,
            "trials": [each | {"score": t.curve[-1]} for each, t in zip(settings, trials, strict=True)],
            "best_trial": best,
            "convergence": [*search.gains, (search.trainings, search.gains[-1][1])],
            "trainings": search.trainings,
            "epochs": search.epochs,
            "budget": self.n_trials * self._cost(np.mean),
            "outside": trials[best].outside,
        }
        if not rows.is_checked:  # a study says it once, and not for each fold
            repeat(_remark(type(self).__name__, history))
        return self._committee(rows, scaler, search, trials[best], final_rng), history

    def idle_params(self) -> list[str]:
        idle = [] if "gd" in (self.trainer, self.final_trainer) else ["learning_rate"]
        idle += ["search_patience", "search_mu"] if self.trainer == "gd" else []
        idle += [] if self.final_trainer == "bayes" else ["log_target"]
        idle += [] if self.search == "issa" else ["n_trials", "n_random_trials", "plus"]
        kind = "" if callable(self.search) else self.search
        idle += [] if kind.endswith("issa") else ["chaos", "falling_producers", "mutation", "p_min"]
        return idle + ([] if kind.endswith("ssa") else ["p_max", "scout_share", "alarm_threshold"])

    def _describe(self, name: str) -> Description:
        (structure, hidden), history = describe_layers(self.network_), self.history_
        method = Message(
            "{name} ({structure}) took its starting weights from {search}, out of {count:,} tries, and was "
            "then trained by {trainer}.",
            name=name,
            structure=structure,
            search=Message("the search function “{name}”", name=function_name(self.search))
            if callable(self.search)
            else _SEARCHES[self.search],
            count=history["trainings"],
            trainer=TRAINERS[self.final_trainer],
        )
        return Description(
            method,
            structure,
            chosen=history["trials"][history["best_trial"]]
            | {
                "hidden": hidden,
                "search_epochs": self._search_epochs(),
                "final_epochs": self._final_epochs(),
            },
            remark=_remark(name, history),
        )

    def _split(self, rows: Rows, scaler: ScalingPair, rng: np.random.Generator) -> tuple[Scaled, Scaled]:
        # Rows that cannot be split, such as a single setting repeated, can only be scored on themselves.
        train, validation = rows.splitter.holdout(self.validation_share, rng) or (np.arange(len(rows)),) * 2
        return scaler.scale(rows.take(train)), scaler.scale(rows.take(validation))

    def _tunable(self) -> Values:
        given = {name: getattr(self, name) for name in _SPARROW_SETTINGS}
        if self.trainer == "gd":
            given["learning_rate"] = self.learning_rate
        return given | ({"hidden": self.hidden_range} if self.hidden_range else {})

    def _cost(self, pick: Callable[[Any], Any]) -> int:
        """The trainings of one trial whose population and iterations are picked so from their pairs."""
        return round(pick(self.population)) * (round(pick(self.n_iterations)) + 1)

    def _tuned(self, search: WeightSearch, rng: np.random.Generator) -> tuple[list[Values], list[Trial]]:
        given = self._tunable()
        tuned = [name for name, value in given.items() if np.ndim(value)]
        low, high = np.sort(np.reshape([given[name] for name in tuned], (-1, 2))).T
        tuner = BayesianSearch(low, high, rng, n_random=self.n_random_trials, plus=self.plus)
        settings, trials = [], []
        for later in reversed(range(self.n_trials)):
            values = _rounded(given | dict(zip(tuned, tuner.ask(), strict=True)))
            # The last trials grow or shrink, within their ranges, so that the budget is spent exactly.
            left, asked = self.n_trials * self._cost(np.mean) - search.trainings, values["population"]
            least, most = (left - later * self._cost(pick) for pick in (np.max, np.min))
            cost = int(np.clip(asked * (values["n_iterations"] + 1), least, most))
            rounds = int(
                np.clip(-(-cost // asked), np.min(self.n_iterations) + 1, np.max(self.n_iterations) + 1)
            )
            settings.append(values | {"population": -(-cost // rounds), "n_iterations": rounds - 1})
            trials.append(self._trial(search, settings[-1], cost, rng))
            tuner.tell(trials[-1].curve[-1])
        return settings, trials

    def _untuned(self, search: WeightSearch, rng: np.random.Generator) -> tuple[list[Values], list[Trial]]:
        values = _rounded({name: np.mean(value) for name, value in self._tunable().items()})
        values["n_iterations"] = self.n_trials * (values["n_iterations"] + 1) - 1
        return [values], [self._trial(search, values, self.n_trials * self._cost(np.mean), rng)]

    def _trial(self, search: WeightSearch, values: Values, trainings: int, rng: np.random.Generator) -> Trial:
        hidden, rate = values.get("hidden", self.hidden), values.get("learning_rate")
        layout = Layout.of(self.n_features_in_, hidden, self.activation, extra_units=7)
        patience = self.search_patience if self.trainer == "lm" else None
        schedule = Schedule.usual(
            self.trainer,
            max_epochs=self._search_epochs(),
            learning_rate=rate,
            patience=patience,
            mu=self.search_mu,
        )
        if callable(self.search):
            size = values["population"]
            objective = Objective(search.scorer(layout, schedule), layout.n_weights, trainings, size, rng)
            scores, outside = run_own_search(self.search, objective)
            return Trial.of(layout, schedule, scores, size, outside)
        searcher = self._searcher(np.ones(layout.n_weights), values, rng)
        return search.run(layout, schedule, searcher, values["population"], trainings)

    def _searcher(self, box: Array, values: Values, rng: np.random.Generator) -> PopulationSearch:
        if self.search == "pso":
            return ParticleSwarm(-box, box, values["population"], values["n_iterations"], rng)
        if self.search in ("ga", "restart"):
            return (GeneticSearch if self.search == "ga" else RandomSearch)(
                -box, box, values["population"], rng
            )
        sparrows = SparrowSettings(
            **{name: values[name] for name in _SPARROW_SETTINGS}, chaos=None, mutation=None
        )
        if self.search != "ssa":
            sparrows = replace(sparrows, chaos=self.chaos, mutation=self.mutation)
        if self.search == "ssa" or not self.falling_producers:
            sparrows = replace(sparrows, p_min=sparrows.p_max)
        return SparrowSearch(-box, box, sparrows, rng)

    def _committee(
        self, rows: Rows, scaler: ScalingPair, search: WeightSearch, best: Trial, rng: np.random.Generator
    ) -> Network:
        layout, starts = best.layout, search.best_starts(best.layout)
        epochs, is_regularised = self._final_epochs(), self.final_trainer == "bayes"
        schedule = Schedule.usual(
            self.final_trainer, max_epochs=epochs, learning_rate=best.schedule.learning_rate
        )
        if self.final_trainer == self.trainer:  # so that the best start ends as the network that was scored
            schedule = replace(best.schedule, max_epochs=epochs)
        sample = rows.sample(_FINAL_ROWS, rng)
        if is_regularised:
            train, validation = scaler.scale(sample), None
        elif len(rows) > _SEARCH_ROWS:
            train, validation = self._split(sample, scaler, rng)
        else:
            train, validation = search.train, search.validation

        def members(starts: Array, train: Scaled) -> Array:
            # One penalty for all inputs suits noisy tables, and one for each suits those with useless
            # inputs. Neither wins everywhere, so the members take turns.
            trained = []
            for turn in range(min(2, len(starts))):
                own = replace(
                    schedule, input_penalties=turn == 1 and layout.sizes[0] <= _MOST_PENALISED_INPUTS
                )
                population = Trainer(layout, own, train, validation, self._threads()).train(starts[turn::2])
                check_divergence(population, own)
                trained.append(population.best)
            return drop_outlying_networks(layout, np.vstack(trained), train[0], rng)

        logged = ScalingPair.logged(rows, self.log_inputs, "log").unsaturated()
        if not (self.log_target and is_regularised and len(starts) > 1 and logged.target.bend.any()):
            return scaler.network(*layout.committee(members(starts, train)))
        # A logarithm suits errors that grow with the target, and spoils a table that is nearly exact.
        halves = [
            each.network(*layout.committee(members(starts[half::2], each.scale(sample))))
            for half, each in enumerate((scaler, logged))
        ]
        return Network.blend(halves, np.full(2, 0.5))

    def _search_epochs(self) -> int:
        only_ranks = self.trainer == "lm" and self.final_trainer == "bayes" and self.n_members > 1
        usual = _RANKING_EPOCHS if only_ranks else _SEARCH_EPOCHS
        return usual if self.search_epochs is None else self.search_epochs

    def _final_epochs(self) -> int:
        usual = REGULARISED_EPOCHS if self.final_trainer == "bayes" else _FINAL_EPOCHS
        return usual if self.final_epochs is None else self.final_epochs


def _remark(name: str, history: History) -> Message | None:
    """Say how a user's search strayed from the terms on which ours run."""
    values = {"name": name, "count": history["trainings"]}
    short = Message(
        "The search of {name} ended early: it scored {count:,} of the {budget:,} points that it was allowed.",
        budget=history["budget"],
        **values,
    )
    strayed = Message(
        "The search of {name} put {outside:,} of {count:,} points outside the box. Each was scored at the "
        "nearest point inside.",
        outside=history["outside"],
        **values,
    )
    if history["trainings"] >= history["budget"]:
        return strayed if history["outside"] else None
    return Message("{first} {second}", first=short, second=strayed) if history["outside"] else short


def _rounded(values: Values) -> Values:
    return {name: round(float(x)) if name in _WHOLE_SETTINGS else float(x) for name, x in values.items()}
