"""Doubts about a response's kind: a word among its numbers, and numbers that may be codes of classes."""

import re

import numpy as np

from fewfit._utils.formatting import some
from fewfit.data.events import distinct, holds
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.kinds import has_unit
from fewfit.data.schema import Column
from fewfit.data.statements.outcomes import NO_EVENT
from fewfit.data.statements.stated import Keywords
from fewfit.messages import Message
from fewfit.reading import parse_numbers

_QUANTITY = re.compile(r"count|number|score|rating|defects|[数量分]", re.IGNORECASE)
_MOST_CODES, _ROWS_PER_CODE = 8, 3  # choices


def doubt_outcomes(draft: Draft) -> list[Doubt | None]:
    return [
        _doubt_word(draft, target) or _doubt_codes(target, y[~np.isnan(y)])
        for target, y in zip(draft.targets, draft.Y.T, strict=True)
        if not target.event and draft.stated.of_response("event", target.name) is None
    ]


def _as_it_is(target: Column) -> Keywords:
    """Say that the response holds numbers, and keep the failed runs that it is already known to have."""
    return {"event": {target.name: target.failures[0] if target.failures else NO_EVENT}}


def _doubt_word(draft: Draft, target: Column) -> Doubt | None:
    """A single word is more likely a remark, and a note has named it."""
    cells = draft.whole.raw.cells(name := target.name)
    numbers = parse_numbers(draft.whole.frame[name])
    # Beside failed runs, every word has already become NaN.
    strays = cells[
        np.isnan(numbers.values) & ~holds(cells, target.failures) if target.failures else numbers.stray
    ]
    words = [each for each in distinct(strays) if not re.search(r"\d", each)]
    word = max(words, key=lambda each: holds(strays, [each]).sum(), default="")
    if not word or (rows := holds(cells, [word])).sum() < 2:
        return None
    missing = Choice(Message("If not measured"), Message("No, it has no result"), _as_it_is(target))
    failure = Choice(Message("If it failed"), Message("Yes, learn where runs fail"), {"event": {name: word}})
    question = Message("In “{name}”, does “{word}” mean that the run failed?", name=name, word=word)
    evidence = Message("It stands in rows {rows}.", rows=some(draft.whole.rows[rows], 8))
    return Doubt("values", [name], question, evidence, (failure, missing), missing, is_evident=True)


def _doubt_codes(target: Column, y: np.ndarray) -> Doubt | None:
    name, (codes, counts) = target.name, np.unique(y, return_counts=True)
    is_coded = codes[0] in (0, 1) and (np.diff(codes) == 1).all() and len(codes) <= _MOST_CODES
    if not is_coded or len(y) < _ROWS_PER_CODE * len(codes) or has_unit(name) or _QUANTITY.search(name):
        return None
    commonest = int(codes[counts.argmax()])
    amount = Choice(Message("If a quantity"), Message("A quantity"), _as_it_is(target))
    text = Message("Classes, so predict only the chance of class {code}", code=commonest)
    classes = Choice(amount.case, text, {"event": {name: str(commonest)}})
    question = Message("Is “{name}” a quantity, or are its numbers the codes of classes?", name=name)
    evidence = Message(
        "It takes only the values {codes}. fewfit cannot choose among three or more classes.",
        codes=list(map(int, codes)),
    )
    return Doubt("values", [name], question, evidence, (amount, classes), amount, is_evident=True)
