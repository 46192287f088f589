"""What a detector returns: something that only the user knows, and the possible answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fewfit.data.statements.stated import Keywords
from fewfit.messages import Message

Topic = Literal["inputs", "groups", "order", "values"]


@dataclass(frozen=True)
class Choice:
    """One answer that the user could give."""

    case: Message  # as in "If known". Answers that score alike share it.
    text: Message
    keywords: Keywords  # the options that say it


@dataclass(frozen=True)
class Doubt:
    about: Topic
    columns: Sequence[str]
    question: Message
    evidence: Message
    choices: Sequence[Choice]
    likelier: Choice  # it is assumed until the user answers
    changes_cells: bool = False  # whether the likelier answer may change the value of a cell
    # Whether the cells themselves point to the likelier answer. Such a doubt is always asked, and a poor
    # score under another answer is only what one would expect of a wrong answer.
    is_evident: bool = False
