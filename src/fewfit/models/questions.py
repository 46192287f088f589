"""Questions that the user has yet to answer. They travel with the model, as a part of its verdict."""

from dataclasses import dataclass

from fewfit._utils.commands import as_options
from fewfit.data.infer.doubt import Topic
from fewfit.data.statements.stated import Keywords
from fewfit.messages import Message, Translated


@dataclass(frozen=True)
class PossibleAnswer:
    """One way to answer a question.

    Attributes
    ----------
    text : Translated
    keywords : dict
        What gives this answer in Python, as in `compare(data, **keywords)`.
    rmse : float
        Of a quick model, if this answer holds. With several responses, of the one that it affects most.
    assumed : bool
        Whether the model was fitted with this answer.
    """

    text: Translated
    keywords: Keywords
    rmse: float
    assumed: bool

    @property
    def label(self) -> Message | Translated:
        return Message("{answer} (assumed for now)", answer=self.text) if self.assumed else self.text

    @property
    def options(self) -> list[str]:
        """The options that give this answer on the command line."""
        return as_options(**self.keywords.get("reading", self.keywords))


@dataclass(frozen=True)
class OpenQuestion:
    """Something about the table that only the user knows, and on which the result depends.

    Attributes
    ----------
    about : "inputs", "groups", "order" or "values"
    columns : tuple of str
    text : Translated
        The question, with the error under each answer.
    evidence : Translated
        Why it is asked.
    answers : tuple of PossibleAnswer
    unpredictable : tuple of str
        The responses that could not be predicted at all under an answer that was not assumed.
    """

    about: Topic
    columns: tuple[str, ...]
    text: Translated
    evidence: Translated
    answers: tuple[PossibleAnswer, ...]
    unpredictable: tuple[str, ...] = ()

    @property
    def doubted_inputs(self) -> list[str]:
        """The columns that some answer would remove from the inputs. Those of a recipe stay inputs."""
        is_about_a_role = self.about == "inputs" or (self.about == "groups" and len(self.columns) == 1)
        return list(self.columns) if is_about_a_role else []
