"""The one place that weighs doubts. Each answer is scored with a quick model, and what matters is asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fewfit._utils.formatting import number
from fewfit._utils.threads import serial_math
from fewfit.data import Column, Dataset
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.messages import InputError, Message, Translated
from fewfit.models.questions import OpenQuestion, PossibleAnswer
from fewfit.runtime import working
from fewfit.study.quick_model import QuickScore, quick_scores

MOST_QUESTIONS = 3  # a choice: more would not be read, and only lost data is worth that
# A choice: an answer matters if it changes the error by a fifth. See benchmarks/questions.py.
MATTERS = 1.2
_DIFFERENT = 1.1  # a choice: errors closer than this are not shown


@dataclass(frozen=True)
class _Weighed:
    doubt: Doubt
    scores: list[tuple[Choice, list[QuickScore]]]  # of each possible answer, by response
    loses_data: bool  # whether the assumed answer leaves out a column or a cell that another would use

    @property
    def ratios(self) -> np.ndarray:
        """Each response has one. A column that only disturbs the quick model has flattered no score."""
        errors = np.array([[score.practical_error for score in scores] for _, scores in self.scores])
        is_kept = self.doubt.about == "inputs" and not self.loses_data
        assumed = errors[[choice for choice, _ in self.scores].index(self.doubt.likelier)]
        return errors.max(axis=0) / (assumed if is_kept else errors.min(axis=0))

    @property
    def weight(self) -> float:
        return float(self.ratios.max())


@working(Message("Looking at the table"))
def ask(
    doubts: Sequence[Doubt], assumed: Dataset, if_answered: Callable[[Choice], Dataset]
) -> tuple[OpenQuestion, ...]:
    """Put the most important first. Nothing of the user's is left out on a guess without a question."""
    with serial_math():
        usual = quick_scores(assumed) if doubts else None
        weighed = [_weigh(doubt, assumed, usual, if_answered) for doubt in doubts] if usual else []
    worth_asking = [
        each for each in weighed if len(each.scores) > 1 and (each.loses_data or each.weight >= MATTERS)
    ]
    needed = [each for each in worth_asking if each.loses_data]
    others = sorted((each for each in worth_asking if not each.loses_data), key=lambda each: -each.weight)
    asked = needed + others[: max(0, MOST_QUESTIONS - len(needed))]
    targets = [each for each in assumed.schema.targets if not each.is_failure]
    return tuple(_worded(each, targets) for each in sorted(asked, key=lambda each: -each.weight))


def _weigh(
    doubt: Doubt, assumed: Dataset, usual: list[QuickScore], if_answered: Callable[[Choice], Dataset]
) -> _Weighed:
    by_case: dict[str, list[QuickScore] | None] = {str(doubt.likelier.case): usual}
    loses_data = doubt.changes_cells or doubt.is_evident
    for choice in doubt.choices:
        if str(choice.case) not in by_case:
            try:
                other = if_answered(choice)
            except InputError:  # this answer leaves nothing to fit, so it is not offered
                by_case[str(choice.case)] = None
                continue
            by_case[str(choice.case)] = quick_scores(other)
            loses_data |= bool(set(doubt.columns) & set(other.schema.names) - set(assumed.schema.names))
    scored = ((choice, by_case[str(choice.case)]) for choice in doubt.choices)
    return _Weighed(doubt, [(choice, scores) for choice, scores in scored if scores], loses_data)


def _with_errors(text: Message, errors: dict[str, tuple[Message, QuickScore]], target: Column) -> Message:
    """Add the answers' errors, unless they are the same or differ only by a change of unit."""
    scores = [score for _, score in errors.values()]
    sizes = np.array(
        [[each.practical_error, each.practical_error / (each.deviation or 1.0)] for each in scores]
    )
    if (sizes.max(axis=0) < _DIFFERENT * sizes.min(axis=0)).any():
        return text
    text = Message(
        "{question} A quick trial gives these errors in “{target}”.", question=text, target=target.name
    )
    for case, score in errors.values():
        size = f"{number(target.shown(score.rmse), 2)} {target.format.unit}".strip()
        text = Message("{question} {case}: ±{rmse}.", question=text, case=case, rmse=size)
    return Message("{question} The smaller error is false unless its answer is true.", question=text)


def _worded(weighed: _Weighed, targets: Sequence[Column]) -> OpenQuestion:
    doubt, shown, responses = weighed.doubt, int(weighed.ratios.argmax()), [each.name for each in targets]
    errors = {str(choice.case): (choice.case, scores[shown]) for choice, scores in weighed.scores}
    text = _with_errors(doubt.question, errors, targets[shown])
    answers = [
        PossibleAnswer(
            Translated.of(choice.text), choice.keywords, scores[shown].rmse, choice is doubt.likelier
        )
        for choice, scores in weighed.scores
    ]
    others = [scores for choice, scores in weighed.scores if choice.case != doubt.likelier.case]
    others = [] if doubt.is_evident else others
    unpredictable = (name for at, name in enumerate(responses) if any(each[at].is_useless for each in others))
    return OpenQuestion(
        doubt.about,
        tuple(doubt.columns),
        Translated.of(text),
        Translated.of(doubt.evidence),
        tuple(answers),
        tuple(unpredictable),
    )
