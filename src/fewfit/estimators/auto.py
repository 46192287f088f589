"""The model that needs no choosing: a blend of smooth networks."""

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

_SCORED_ROWS = 400  # enough to learn the weights from, so long tables need fewer folds
_CAUTION = 4.0
_LEAST_WEIGHT = 0.02


class Learner(Protocol):
    def fit(self, rows: Rows, view: View, rng: np.random.Generator) -> Network: ...


@dataclass(frozen=True)
class Member:
    """A learner, and which skewed columns it sees as logarithms."""

    learner: Learner
    log_inputs: bool = True
    log_target: bool = False

    def fit(self, rows: Rows, rng: np.random.Generator) -> Network:
        return self.learner.fit(rows, View.logged(rows, self.log_inputs, self.log_target), rng)


MEMBERS = {
    "matern + factored": Member(ProcessMember("matern", factored=True)),
    "gaussian + factored, log target": Member(ProcessMember("gaussian", True, freedom=0.5), log_target=True),
    "factored": Member(ProcessMember(None, factored=True, freedom=0.2)),
    "matern": Member(ProcessMember("matern", factored=False, freedom=1.5), log_inputs=False),
    "bp committee": Member(CommitteeMember((8,), input_penalties=False)),
    "deep bp committee": Member(CommitteeMember((8, 5), input_penalties=True)),
    "linear": Member(LinearMember(), log_inputs=False),
}


def blend_weights(errors: Array) -> Array:
    """Non-negative weights that sum to 1 and minimise the blend's error. `errors` is rows × members."""
    size = np.sqrt((errors**2).sum(axis=0)) + 1e-300
    system = np.vstack([errors, np.diag(size * np.sqrt(_CAUTION / len(errors)))]) / size.min()
    weights = nnls(np.vstack([system, np.ones(len(size))]), np.append(np.zeros(len(system)), 1))[0]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()


class AutoRegressor(NetworkRegressor):
    """Blends radial networks, BP committees and a straight line."""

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
        while sum(len(test) for _, test in folds[1:]) >= _SCORED_ROWS:
            del folds[0]
        seed = int(rng.integers(2**63))

        def errors_of(task: tuple[int, int]) -> Array:
            train, test = folds[task[1]]
            network = members[task[0]].fit(rows.take(train), np.random.default_rng([seed, *task]))
            return network.predict(rows.X[test]) - rows.y[test]

        weights = np.eye(len(members))[-1]
        if folds:
            errors = thread_map(errors_of, np.ndindex(len(members), len(folds)), self._threads())
            weights = blend_weights(np.concatenate(errors).reshape(len(members), -1).T)
        chosen = np.flatnonzero(weights)
        networks = thread_map(
            lambda index: members[index].fit(rows, np.random.default_rng([seed, index, len(folds)])),
            chosen,
            self._threads(),
        )
        history = {
            "members": [
                {"name": name, "weight": float(weight)} for name, weight in zip(MEMBERS, weights, strict=True)
            ]
        }
        return Network.blend(networks, weights[chosen]), history
