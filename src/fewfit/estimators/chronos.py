"""The parameters of `auto-chronos`, and its words in the methods."""

from dataclasses import dataclass, field

from fewfit.estimators.base import NetworkRegressor, Seed
from fewfit.estimators.parameters import Rule
from fewfit.estimators.references import Reference
from fewfit.messages import Message
from fewfit.models.steps.chronos import Chronos

_PAPER = Reference(
    "Ansari AF, Shchur O, Küken J, et al. (2025)",
    "Chronos-2: From univariate to universal forecasting",
    "10.48550/arXiv.2510.15821",
)
_FOLDER = Rule(allows=lambda x: x is None or isinstance(x, str), wording=Message("the name of a folder"))


@dataclass(eq=False, repr=False, kw_only=True)
class ChronosOptions(NetworkRegressor):
    """It is checked as any estimator is, and never fitted: a forecast's plan reads it."""

    weights: str | None = field(default=None, metadata=_FOLDER)  # None fetches them from the hub
    ordered: bool = False
    random_state: Seed = None

    def member(self) -> Chronos:
        return Chronos.find(self.weights)

    def method(self, name: str, member: Chronos) -> Message:
        return Message(
            "{name} also blended in the pretrained Chronos-2 {ref}, revision {revision}, with a weight "
            "set on earlier periods.",
            name=name,
            ref=_PAPER,
            revision=member.revision[:12],
        )
