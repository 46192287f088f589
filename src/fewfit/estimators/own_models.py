"""A fewfit estimator that the user has set up, as an entry like those of the catalog."""

from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.base import clone

from fewfit.estimators.base import NetworkRegressor
from fewfit.estimators.catalog import MODELS, Entry
from fewfit.messages import InputError, Message, Setting

# A run would overwrite these, and so lose what the user knows of the table.
_STATED_IN_THE_RUN = {"ordered": "ordered", "monotone": "rises"}


def own_entry(estimator: Any) -> Entry:
    """Take the traits of the catalog's most similar model. The effort sets what is left at its default."""
    if not isinstance(estimator, NetworkRegressor):
        raise InputError(
            "{setting.models} takes names and fewfit's estimators, such as BPRegressor(), not {value}. Give "
            "any other regressor in {setting.against}.",
            value=repr(estimator),
        )
    estimator.check_params()
    changed = _differences(type(estimator)(), estimator)
    for key in _STATED_IN_THE_RUN.keys() & changed:
        raise InputError("Use {option} to set {name}.", option=Setting(_STATED_IN_THE_RUN[key]), name=key)
    make = partial(_copy, clone(estimator))
    kin = (entry for entry in MODELS.values() if isinstance(estimator, type(entry.estimator())))
    nearest = min(
        kin,
        key=lambda entry: len(_differences(entry.estimator(), estimator)),
        default=Entry(make, Message("Your own model.")),
    )
    budgets = {
        effort: {key: value for key, value in budget.items() if key not in changed}
        for effort, budget in nearest.budgets.items()
    }
    return replace(nearest, estimator=make, budgets=budgets)


def _differences(usual: NetworkRegressor, own: NetworkRegressor) -> set[str]:
    given = own.get_params()
    return {key for key, value in usual.get_params().items() if repr(value) != repr(given.get(key))}


def _copy(estimator: NetworkRegressor, **params: Any) -> NetworkRegressor:
    return clone(estimator).set_params(**params)
