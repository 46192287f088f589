"""The models by name, and what each may spend at each effort."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fewfit.estimators.auto import AutoRegressor
from fewfit.estimators.base import NetworkRegressor
from fewfit.estimators.bayes_issa_bp import BayesISSABPRegressor
from fewfit.estimators.bp import BPRegressor
from fewfit.estimators.pso_rbf import PSORBFRegressor
from fewfit.estimators.rbf import RBFRegressor
from fewfit.estimators.ridge import RidgeRegressor
from fewfit.messages import InputError

MODELS: dict[str, Callable[..., NetworkRegressor]] = {
    "auto": AutoRegressor,
    "bp": BPRegressor,
    "rbf": RBFRegressor,
    "pso-rbf": PSORBFRegressor,
    "bayes-issa-bp": BayesISSABPRegressor,
    "restart-bp": partial(BayesISSABPRegressor, search="restart"),
    "ridge": RidgeRegressor,
}

_QUICK_SPARROWS = {
    "n_trials": 5,
    "population": (6, 12),
    "n_iterations": (4, 8),
    "n_members": 8,
    "final_epochs": 100,
}
_PUBLISHED_SPARROWS = {"n_trials": 30, "population": (20, 50), "n_iterations": (30, 80), "final_epochs": 500}

# Budgets are counts, never times. "normal" is the estimators' own defaults, and "thorough" is as published.
EFFORTS: dict[str, dict[str, dict[str, Any]]] = {
    "quick": {
        "auto": {"n_folds": 3},
        "pso-rbf": {"n_particles": 12, "n_iterations": 24},
        "bayes-issa-bp": _QUICK_SPARROWS,
        "restart-bp": _QUICK_SPARROWS,
    },
    "normal": {},
    "thorough": {
        "auto": {"n_folds": 10},
        "pso-rbf": {"n_particles": 30, "n_iterations": 100},
        "bayes-issa-bp": _PUBLISHED_SPARROWS,
        "restart-bp": _PUBLISHED_SPARROWS,
    },
}


def default_models(effort: str) -> list[str]:
    """What is compared when the user names nothing. The first is the one that is saved."""
    return ["auto", "bp", "rbf", "pso-rbf", "bayes-issa-bp", *["restart-bp"] * (effort == "thorough")]


def make_estimator(name: str, effort: str = "normal", **params: Any) -> NetworkRegressor:
    """A checked, unfitted estimator. `n_jobs` is ignored by those that run on one thread."""
    if name not in MODELS:
        raise InputError("There is no model {name}. Choose from: {names}.", name=name, names=list(MODELS))
    estimator = MODELS[name](**EFFORTS[effort].get(name, {}))
    known = estimator.get_params()
    if unknown := sorted(params.keys() - known.keys() - {"n_jobs"}):
        raise InputError(
            "{name} has no parameter {unknown}. It has: {known}.",
            name=name,
            unknown=unknown,
            known=list(known),
        )
    estimator.set_params(**{key: value for key, value in params.items() if key in known}).check_params()
    return estimator
