"""The unit of work: one model, fitted on some rows with everything learned from those rows alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewfit._utils.arrays import Array, evenly
from fewfit._utils.formatting import function_name
from fewfit._utils.stopwatch import timing
from fewfit._utils.threads import serial_math, using_threads
from fewfit.data import Encoder
from fewfit.data.dataset import Dataset
from fewfit.estimators.base import NetworkRegressor
from fewfit.estimators.catalog import Entry, baseline_form
from fewfit.estimators.description import Names
from fewfit.estimators.formula.law import Law
from fewfit.messages import InputError, Message
from fewfit.models.uncertainty.scale import LOGARITHMIC
from fewfit.runtime import Stage
from fewfit.study.chance_scores import ChanceScores
from fewfit.study.fit import Fit
from fewfit.study.pilot import Pilot
from fewfit.study.plan import FINAL, Plan, Problem
from fewfit.study.scores import Scores, as_scored
from fewfit.study.settings import SHARED_PARAMS

_MOST_FITTED_ROWS = 20_000  # on which the training error is measured


@dataclass(frozen=True, eq=False)
class Task:
    problem: Problem
    position: int  # the problem's, in the plan
    model: str
    stage: Stage
    seed: int  # the split's own, so that no result depends on the cores or on the other models
    cost: float
    entry: Entry | None  # None for a baseline
    repeat: int  # which split, counted from 0

    def run(self, threads: int) -> Fit | Message:
        """The fit, or why this model cannot be fitted to these rows."""
        try:
            with serial_math(), using_threads(threads):
                fit = self._fit(threads)
        except InputError as error:
            return error.message
        except np.linalg.LinAlgError:
            return Message("Its equations could not be solved for these rows.")
        if not np.isfinite(fit.predicted).all():
            return Message("Training diverged: its predictions are not finite numbers.")
        return fit

    def _fit(self, threads: int) -> Fit:
        data, unseen = self.problem.samples(self.model, self.stage)
        estimator = self.problem.maker(self.model, self.stage)(
            ordered=data.ordered, random_state=self.seed, n_jobs=threads
        )

        law: Law | None = getattr(estimator, "formula", None) if self.entry else None

        def predict(X: Array) -> Array:
            function = estimator.network_ if law else estimator
            return restored(function.predict(encoder.transform(X)) if len(X) else np.empty(0))

        def restored(found: Array) -> Array:
            return np.where(np.isfinite(found), pilot.scale.restore(found).clip(*data.bounds), np.nan)

        with timing() as stopwatch:
            encoder = Encoder.fit(data.schema.inputs, data.X)
            form = self.entry.form if self.entry else baseline_form(self.model)
            form = form if not law else "log-law" if law.is_logged else "law"
            pilot = self.problem.pilot(form, self.stage, data, encoder)
            if law:
                estimator.fit_law(law, data, encoder)
            else:
                _train(estimator, data, encoder, pilot)
            predicted = predict(unseen)
        seconds, history, training = stopwatch.seconds, getattr(estimator, "history_", {}), None
        kept = estimator if self.stage == FINAL and not self.problem.is_repeat else None
        fitted = np.empty(0)
        names = Names(self.model, encoder.names(data.schema.inputs), pilot.scale.name_of(data.schema.target))
        if kept is not None and self.problem.has_plain_inputs:
            fitted, some = np.full(len(data.y), np.nan), evenly(len(data.y), _MOST_FITTED_ROWS)
            fitted[some] = predict(data.X[some])
            training = (
                ChanceScores.of(data.take(some), fitted[some])
                if data.is_event
                else Scores.of(data.y[some], as_scored(data.take(some), fitted[some], pilot.scoring_scale))
            )
        is_search = not law and hasattr(estimator, "predict_by_length")
        network = getattr(kept, "network_", None)
        network, unconstrained = (
            each and replace(each, exponential=pilot.scale == LOGARITHMIC, logistic=pilot.scale.odds)
            for each in (network, getattr(kept, "unconstrained_", network))
        )
        return Fit(
            predicted,
            encoder,
            network,
            unconstrained,
            history,
            seconds,
            _settings(estimator, history),
            training,
            fitted,
            None if kept is None else kept.describe(names),
            pilot,
            getattr(kept, "spread_", None),
            restored(estimator.predict_by_length(encoder.transform(unseen))) if is_search else None,
        )


def _train(estimator: Any, data: Dataset, encoder: Encoder, pilot: Pilot) -> None:
    """Fit it. One of ours is told what it can use of all that is known about the columns."""
    Z, bounds = encoder.transform(data.X), pilot.scale.apply(np.array(data.bounds))
    target = pilot.results
    if pilot.sides.any():
        target = np.where(pilot.sides, pilot.expected.clip(*bounds), target)
    if not isinstance(estimator, NetworkRegressor):
        estimator.fit(Z, target, groups=data.groups)
        return
    directions = np.array([data.schema.targets[0].direction(name) for name in data.schema.names])
    if "monotone" in estimator.get_params():
        estimator.set_params(monotone=directions[encoder.source].tolist())
    if own := estimator.get_params().get("bounds"):
        estimator.set_params(bounds=tuple(pilot.scale.apply(np.array(own, float)).tolist()))
    structure = replace(data.structure.encoded(encoder.source), bounds=(tuple(bounds.tolist()),))
    estimator.fit(Z, target, groups=data.groups, structure=structure)


def _settings(estimator: Any, history: dict[str, Any]) -> dict[str, Any]:
    """The parameters that a fit ran with, apart from those of the whole run, or else what it chose."""
    if not isinstance(estimator, NetworkRegressor):
        return history.get("chosen", {})
    hidden = {*SHARED_PARAMS, *estimator.idle_params()}
    shown = {name: value for name, value in estimator.get_params().items() if name not in hidden}
    return {name: function_name(value) if callable(value) else value for name, value in shown.items()}


def make_tasks(plan: Plan) -> list[Task]:
    """Put the costliest first, so that the cores finish together.

    Models that cost the same take turns, since two searches would often wait for each other's GIL.
    """
    tasks, entries, seeds = [], plan.settings.entries, plan.settings.seeds
    for repeat, problems in enumerate([plan.problems, *plan.repeats]):
        for position, problem in enumerate(problems):
            for name in problem.learners:
                entry = entries.get(name)
                for stage, (train, _test) in problem.stages(is_judged=bool(entry)).items():
                    cost = (entry.cost if entry else 1) * len(train) / len(problem.dataset.y)
                    tasks.append(Task(problem, position, name, stage, seeds[repeat], cost, entry, repeat))
    return sorted(tasks, key=lambda task: (-task.cost, task.repeat, task.position, str(task.stage)))
