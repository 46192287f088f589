"""The model that needs no choosing: a blend of small networks that err in different ways."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from scipy.optimize import nnls

from fewfit.estimators.base import History, NetworkRegressor, Rows, Seed, whole
from fewfit.estimators.committee import CommitteeMember
from fewfit.estimators.process import ProcessMember
from fewfit.estimators.ridge import LinearMember
from fewfit.estimators.scaling import View
from fewfit.network import Array, Network
from fewfit.runtime import thread_map

_ENOUGH_ROWS = 400  # to learn the weights from, so long tables need fewer folds
_MOST_SCORED = 2000  # in one fold
_CAUTION = 80.0  # rows at which the weights follow the data as much as the members' own errors
_HARD_ROW = 2.0  # times the median row's error
_LEAST_WEIGHT = 0.02


class Learner(Protocol):
    def fit(self, rows: Rows, view: View, rng: np.random.Generator) -> Network: ...


@dataclass(frozen=True)
class Member:
    """A learner, and which skewed columns it sees as logarithms."""

    learner: Learner
    log_inputs: bool = False
    log_target: bool = False

    def fit(self, rows: Rows, rng: np.random.Generator) -> Network:
        return self.learner.fit(rows, View.logged(rows, self.log_inputs, self.log_target), rng)


# Slowest first, so that threads finish together. The last is the one for rows that cannot be split.
MEMBERS = {
    "deep-bp": Member(CommitteeMember((8, 5), input_penalties=True, max_epochs=100), log_inputs=True),
    "mixed": Member(ProcessMember("matern", factored=True, linear=True), log_inputs=True),
    "mixed-log": Member(ProcessMember("gaussian", factored=True, linear=True, freedom=0.5), True, True),
    "selective": Member(ProcessMember("matern", freedom=3.0, evaluations=80)),
    "factored": Member(ProcessMember(None, factored=True, evaluations=25)),
    "factored-even": Member(ProcessMember(None, factored=True, freedom=0.2, evaluations=15), log_inputs=True),
    "gaussian-even": Member(ProcessMember("gaussian", freedom=0.15, evaluations=15), log_inputs=True),
    "small-bp": Member(CommitteeMember((3,), input_penalties=False, max_epochs=40)),
    "linear-log": Member(LinearMember(), log_inputs=True, log_target=True),
    "linear": Member(LinearMember()),
}


def blend_weights(errors: Array) -> Array:
    """Non-negative weights that sum to 1 and keep the blend's error low. `errors` is rows × members.

    They minimise ‖errors·w‖² + (caution / rows)·Σ (w·own² / best)², where `own` is a member's error alone.
    With few rows the second term rules, and spreads the weight over the members that did well. Rows that
    every member missed badly count for less, so that one outlier does not choose the blend.
    """
    hardness = np.abs(errors).mean(axis=1, keepdims=True)
    limit = _HARD_ROW * np.median(hardness)
    if limit > 0:
        errors = errors * np.sqrt(limit / np.maximum(hardness, limit))
    own = np.linalg.norm(errors, axis=0)
    if not own.all():
        return np.eye(len(own))[np.flatnonzero(own == 0)[-1]]
    caution = np.diag((own / own.min()) ** 2 * np.sqrt(_CAUTION / len(errors)))
    # Asking for a sum near 1 gives the constrained answer's proportions exactly.
    system = np.vstack([errors / own.min(), caution, np.ones(len(own))])
    weights = nnls(system, np.append(np.zeros(len(system) - 1), 1))[0]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()


class AutoRegressor(NetworkRegressor):
    """Blends radial networks, regularised BP committees and straight lines.

    Each member, with its transforms and tuning, is fitted inside inner folds. Their errors on the rows that
    they did not train on set the weights, and the members with any weight are then fitted on all rows.

    Parameters
    ----------
    n_folds : inner folds. A long table uses only as many as it takes to score 400 rows.
    ordered : rows are in time order, so the inner folds test only on later rows.
    n_jobs : threads. None is every core that the process may use. It never changes the result.
    """

    _rules: ClassVar = {"n_folds": whole(2)}

    def __init__(
        self, *, n_folds: int = 5, ordered: bool = False, n_jobs: int | None = None, random_state: Seed = None
    ) -> None:
        self.n_folds = n_folds
        self.ordered = ordered
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        members = list(MEMBERS.values())
        folds = rows.splitter.folds(self.n_folds, rng)
        while sum(len(test) for _, test in folds[1:]) >= _ENOUGH_ROWS:
            del folds[0]
        sides = [(rows.take(train), rows.take(test).sample(_MOST_SCORED, rng)) for train, test in folds]
        seed = int(rng.integers(2**63))

        def errors_of(task: tuple[int, ...]) -> Array:
            member, (train, test) = members[task[0]], sides[task[1]]
            return member.fit(train, np.random.default_rng([seed, *task])).predict(test.X) - test.y

        def refit(index: int) -> Network:
            return members[index].fit(rows, np.random.default_rng([seed, index, len(sides)]))

        weights = np.eye(len(members))[-1]
        if sides:
            errors = thread_map(errors_of, np.ndindex(len(members), len(sides)), self._threads())
            weights = blend_weights(np.concatenate(errors).reshape(len(members), -1).T)
        chosen = np.flatnonzero(weights)
        network = Network.blend(thread_map(refit, chosen.tolist(), self._threads()), weights[chosen])
        shares = zip(MEMBERS, weights.tolist(), strict=True)
        return network, {"members": [{"name": name, "weight": weight} for name, weight in shares]}
