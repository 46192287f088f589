"""The parameters of `auto-chronos`."""

from dataclasses import dataclass, field

from fewfit.estimators.base import NetworkRegressor, Seed
from fewfit.estimators.parameters import Rule
from fewfit.messages import Message

_FOLDER = Rule(allows=lambda x: x is None or isinstance(x, str), wording=Message("the name of a folder"))


@dataclass(eq=False, repr=False, kw_only=True)
class PretrainedOptions(NetworkRegressor):
    """It is checked as any estimator is, and never fitted: a forecast's plan reads it."""

    weights: str | None = field(default=None, metadata=_FOLDER)  # None fetches them from the hub
    ordered: bool = False
    random_state: Seed = None
