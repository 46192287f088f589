"""A column that nobody named may flag the results that are only limits, as `status` does beside a life."""

import numpy as np

from fewfit._utils.formatting import cell_text
from fewfit.data.flag_signs import FlagSign, flag_signs, lean, namesakes
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.kinds import Kind
from fewfit.data.schema import Schema
from fewfit.data.statements.flagged import flag_keywords, shown_flags
from fewfit.data.statements.stated import Keywords
from fewfit.messages import Message

# A column of < beside blanks has one value, and a column of ND beside blanks has none.
_KINDS = (Kind.NUMBER, Kind.CATEGORY, Kind.CONSTANT, Kind.EMPTY)


def doubt_limit_flags(draft: Draft) -> tuple[list[Doubt], list[str]]:
    """The doubts, and the columns that only flag again what is known to be a limit."""
    sides = Schema((), draft.targets).sides(draft.table.raw, draft.targets)
    known = np.zeros(draft.Y.shape, bool) if sides is None else sides != 0
    found = [each for name in draft.kinds if (each := _signs(draft, name))]
    doubts, copies = [], []
    taken: set[tuple[int, int]] = set()
    # Of several columns, as in a report on several metals, only one is asked about for each response.
    found.sort(key=lambda each: (not each[1][0].is_piled, each[1][0].column not in draft.inputs.names))
    for at, signs in found:
        marked = np.any([sign.marked for sign in signs], axis=0)
        if known[marked, at].all():
            copies += [signs[0].column] * (signs[0].column in draft.inputs.names)
        elif (at, signs[0].side) not in taken and not draft.targets[at].flags:
            doubts.append(_doubt(draft, at, signs))
            known[:, at] |= marked
            taken |= {(at, sign.side) for sign in signs}
    return doubts, copies


def _signs(draft: Draft, name: str) -> tuple[int, list[FlagSign]] | None:
    """The response that this column seems to flag, and how."""
    if draft.kinds[name] not in _KINDS or name in draft.named or draft.inputs.names == [name]:
        return None
    table, responses = draft.table, [target.name for target in draft.targets]
    if table.frame[name].dtype.kind == "f" and table.frame[name].nunique() > 2:
        return None
    found = [
        (at, signs)
        for at, response in enumerate(responses)
        if (signs := flag_signs(table, name, response, draft.Y[:, at]))
    ]
    if found and (owners := namesakes(name, table.numeric_names)):
        # In a lab report, “Cd flag” is about Cd. But “test status” is not about “test temperature”.
        own = [each for each in found if responses[each[0]] in owners]
        found = own or [each for each in found if each[1][0].side > 0]

    def agreement(each: tuple[int, list[FlagSign]]) -> tuple[bool, float]:
        at, (sign, *_) = each
        return sign.is_piled, sign.side * lean(draft.Y[:, at], sign.marked)

    return max(found, key=agreement, default=None)


def _doubt(draft: Draft, at: int, signs: list[FlagSign]) -> Doubt:
    first, response = signs[0], draft.targets[at].name
    name, case = first.column, Message("If so")

    def keywords(values: list[str], side: int) -> Keywords:
        return flag_keywords(name, values, side, response if len(draft.targets) > 1 else None)

    def wording(values: list[str], side: int) -> Message:
        flags = shown_flags(values)
        if side > 0:
            return Message("Where it is {flags}, the true result is above the number given", flags=flags)
        return Message("Where it is {flags}, the true result is below the number given", flags=flags)

    readings = [(first.values, first.side)]
    readings += [(first.opposite, first.side)] * bool(first.opposite)
    readings += [(first.values, -first.side)] * (not first.is_side_known)
    choices = [Choice(case, wording(*each), keywords(*each)) for each in readings]
    if other := next((sign for sign in signs if sign.side != first.side), None):  # both < and >
        text = Message("{first}. {second}", first=choices[0].text, second=wording(other.values, other.side))
        both = {**choices[0].keywords, **keywords(other.values, other.side)}
        choices = [Choice(case, text, both)]
    if draft.kinds[name] in (Kind.NUMBER, Kind.CATEGORY) and name in draft.inputs.names:
        text = Message("No, it is an input that is known beforehand")
        choices.append(Choice(Message("If an input"), text, {"settable": [name]}))
    text = Message("No, every result is exact, and the column is no input")
    choices.append(Choice(Message("If every result is exact"), text, {"ignore": [name]}))
    question = Message(
        "Does “{name}” mark the rows where “{response}” is only a limit, as for a test that was stopped or "
        "an amount too small to detect?",
        name=name,
        response=response,
    )
    return Doubt(
        "inputs", [name], question, _evidence(draft, at, first), choices, choices[0], is_evident=True
    )


def _evidence(draft: Draft, at: int, sign: FlagSign) -> Message:
    found = Message(
        "It is {flags} in {count} of {total} rows.",
        flags=shown_flags(sign.values),
        count=int(sign.marked.sum()),
        total=len(sign.marked),
    )
    if not sign.is_piled:
        return found
    values, counts = np.unique(draft.Y[sign.marked, at], return_counts=True)
    pile = Message(
        "{count} of them have the very same result, {value}.",
        count=int(counts.max()),
        value=cell_text(values[counts.argmax()]),
    )
    return Message("{first} {second}", first=found, second=pile)
