"""What a model is good for. It is judged once, saved with the model, and repeated wherever that is used."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from fewfit._utils.display import Displayed
from fewfit.messages import Message, Translated
from fewfit.models.questions import OpenQuestion

Grade = Literal["good", "care", "unreliable", "not recorded"]

# From the best to the worst.
STATUSES: dict[Grade, Message] = {
    "good": Message("Good for prediction"),
    "not recorded": Message("No verdict was recorded for this model: fit it again to get one"),
    "care": Message("Use with care"),
    "unreliable": Message("Do not rely on this model"),
}


def worst(grades: Iterable[Grade]) -> Grade:
    return max(grades, key=list(STATUSES).index, default="good")


@dataclass(frozen=True, repr=False)
class Verdict(Displayed):
    """What a model is good for: its `grade`, the `reasons` for it, and any open `questions`."""

    grade: Grade
    reasons: tuple[Translated, ...] = ()  # the title and the evidence of each check that lowered the grade
    summary: Translated | None = None  # what the model is good for, in one sentence
    questions: tuple[OpenQuestion, ...] = ()  # the most important first

    @property
    def status(self) -> Message:
        return STATUSES[self.grade]

    @property
    def reminder(self) -> Message | None:
        """The warning that goes with each use of the model. A good model has none."""
        said = Message("{status}.", status=self.status)
        for reason in (*self.reasons, *(question.text for question in self.questions)):
            said = Message("{first} {second}", first=said, second=reason)
        return None if self.grade == "good" else said
