"""The models by name, and what each may spend at each effort."""

from typing import Any

from fewfit.estimators.base import NetworkRegressor
from fewfit.estimators.bp import BPRegressor
from fewfit.estimators.rbf import RBFRegressor
from fewfit.estimators.ridge import RidgeRegressor
from fewfit.messages import InputError

MODELS: dict[str, type[NetworkRegressor]] = {
    "bp": BPRegressor,
    "rbf": RBFRegressor,
    "ridge": RidgeRegressor,
}

# Budgets are counts, never times. The estimators' own defaults are "normal".
EFFORTS: dict[str, dict[str, dict[str, Any]]] = {"quick": {}, "normal": {}, "thorough": {}}


def default_models(effort: str) -> list[str]:
    return ["rbf", "bp"]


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
