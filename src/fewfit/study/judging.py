"""What a check is given and what it returns, and how checks add up to a verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from fewfit._utils.arrays import Array
from fewfit._utils.display import Displayed
from fewfit._utils.formatting import number
from fewfit.messages import Message, Translated
from fewfit.models import Grade, Verdict
from fewfit.models.questions import OpenQuestion
from fewfit.models.verdict import worst
from fewfit.study.evaluation import Evaluation, Result
from fewfit.study.plan import Problem
from fewfit.study.precision import precision
from fewfit.study.sensitivity import Influence

Status = Literal["pass", "fail", "not-applicable"]


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model's results for one response."""

    name: str
    steps: Sequence[Evaluation]  # a table has one
    influences: tuple[Influence, ...]
    holdout_title: Message
    questions: tuple[OpenQuestion, ...] = ()

    @property
    def problem(self) -> Problem:
        return self.steps[-1].problem

    @property
    def result(self) -> Result:
        return self.steps[-1].results[self.name]

    def pooled_rmse(self, name: str) -> float:
        """Pool any model's or baseline's error over all steps, on the scale on which they are compared."""
        return float(np.sqrt(np.mean([step.results[name].judged.rmse ** 2 for step in self.steps])))

    def tested(self, position: int = -1) -> tuple[Array, Array]:
        """The results of one step's tested rows, and their errors, on that scale."""
        errors = self.steps[position].results[self.name].errors
        return self.steps[position].variation[np.isfinite(errors)], errors[np.isfinite(errors)]

    def shown(self, error: float) -> float:
        return self.steps[-1].scaled_target.shown(error)

    def on_scale(self, evidence: Message) -> Message:
        if self.steps[-1].scale.is_plain:
            return evidence
        return Message("{evidence}, for the logarithms", evidence=evidence)


@dataclass(frozen=True)
class Check:
    title: Message
    status: Status  # it fails when there is something for the user to act on
    advice: Message
    evidence: Message | None = None
    figures: dict[str, Any] = field(default_factory=dict)  # ready for JSON
    grade: Grade = "good"  # the best that a model which fails it can get
    use: Message | None = None  # what such a model is still good for

    @classmethod
    def of(
        cls, title: Message, passed: bool, advice: Message, evidence: Message | None, figures: dict
    ) -> "Check":
        return cls(title, "pass" if passed else "fail", advice, evidence, figures)

    def limiting(self, grade: Grade, use: Message) -> "Check":
        """Most checks only advise. This one, if it fails, says what the model can be used for."""
        return replace(self, grade=grade, use=use)

    def advising(self, advice: Message) -> "Check":
        """Give this advice instead, if it fails."""
        return replace(self, advice=advice) if self.status == "fail" else self


def rounded(figures: Mapping[str, Any], shown: Callable[[float], float] = float) -> dict[str, Any]:
    return {
        name: number(shown(value), 3) if isinstance(value, float) else value
        for name, value in figures.items()
    }


def holdout_check(
    model: Candidate, passed: bool, evidence: Message | None, figures: dict, grade: Grade
) -> Check:
    """Word the comparison of unseen rows with the cross-validation, for a number and a chance alike."""
    advice = Message("These rows confirm the cross-validation, so nothing is needed.")
    if not passed:
        advice = Message(
            "The errors on these rows are far larger than in cross-validation. Expect errors like these."
        )
    use = Message("On rows that it did not train on, its errors were far larger than expected.")
    return Check.of(model.holdout_title, passed, advice, evidence, figures).limiting(grade, use)


class Checks(Displayed, SimpleNamespace):
    """Each check, under its name."""

    def by_name(self) -> dict[str, Check]:
        return dict(vars(self))

    def failed(self) -> list[Check]:
        return [check for check in vars(self).values() if check.status == "fail"]

    def limits(self) -> list[Check]:
        """The failures that lower the grade, the gravest first."""
        found = [check for check in self.failed() if check.grade != "good"]
        return sorted(found, key=lambda check: check.grade != "unreliable")

    def verdict(self, model: Candidate) -> Verdict:
        limits = self.limits()
        reasons = (Message("{title}: {evidence}.", title=c.title, evidence=c.evidence) for c in limits)
        summary = Translated.of((limits and limits[0].use) or _full_use(model))
        grade = worst(check.grade for check in limits)
        return Verdict(grade, tuple(map(Translated.of, reasons)), summary, model.questions)


def _full_use(model: Candidate) -> Message:
    data, step = model.problem.dataset, model.problem.step
    values = {"target": data.schema.target, "within": precision(data, model.result)}
    if model.problem.kind == "event":
        return Message(
            "For {cases}, it gives the chance that {outcome}, for most of them to within {within}.",
            cases=data.new_cases,
            outcome=data.schema.targets[0].outcome,
            **values,
        )
    if step > 1:
        first = precision(model.steps[0].problem.dataset, model.steps[0].results[model.name])
        return Message(
            "Nine times in ten, it forecasts “{target}” at step 1 to within about {first}, and at step "
            "{step} to within about {within}.",
            first=first,
            step=step,
            **values,
        )
    if model.problem.kind == "forecast":
        return Message(
            "It forecasts “{target}” at step {step} to within about {within}, nine times in ten.",
            step=step,
            **values,
        )
    return Message(
        "It predicts “{target}” for {cases} to within about {within}, nine times in ten, where they are in "
        "range.",
        cases=data.new_cases,
        **values,
    )
