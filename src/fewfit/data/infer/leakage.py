"""Target leakage: inputs that may be results of the run, and so are not known before the target is.

A result and a measured input can have the very same values, so these are only reasons to ask.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from fewfit._utils.arrays import Array, Flags, evenly
from fewfit._utils.formatting import some
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.estimates import estimates
from fewfit.data.infer.formulas import reproducing
from fewfit.data.infer.layout import ColumnLayout, explained
from fewfit.data.infer.order import is_elapsed, serial_dependence
from fewfit.data.infer.result_names import is_named_as_output, is_scatter_of, is_verdict
from fewfit.data.infer.roles import Inputs
from fewfit.data.infer.unset_columns import unset_in_design
from fewfit.data.patterns import correlations, cubic, filled, ranks, residuals, standardised
from fewfit.messages import Message

_Sign = tuple[Message, list[str]]  # what was seen, and in which columns

# Tuned: benchmarks/questions.py --constants varies these.
_FEWEST_CHANNELS = 25  # of a spectrum. So many columns with one sign are a block of inputs.
_RELATED, _CLOSE, _VERY_CLOSE = 0.5, 0.7, 0.9  # correlations with the target, or of a spectrum's channels
_MONOTONE = 0.9995  # the rank correlation of a column that is a function of the target
_FEWEST_PROXY_ROWS = 12  # in which a column can be shown to stand for the target
_EVEN_RANGE = 3.9  # in standard deviations. An even spread has √12 = 3.5, and 25 normal values have 3.9.
_MOST_FOLLOWERS = 3  # more, among columns that all follow each other, are a block of inputs

_MOST_ROWS = 1000  # bounds the time
_AFTER = Message("After the target, where people usually put results")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NUMBERED = re.compile(r"(\D+?)[\W_]*\d+(\D*)")


def doubt_likely_results(draft: Draft) -> Doubt | None:
    """A doubt about columns that are probably results. They are left out until the user answers."""
    return _doubt(draft, list(_strong_signs(draft)), likely=True)


def doubt_possible_results(draft: Draft, is_first_look: bool) -> list[Doubt]:
    """Doubts about columns that may be results, but are probably inputs. They are kept.

    If the target stands among results, its neighbours are always asked about. A neighbour that shows no
    sign at all is asked about only at the first look, beside the columns after the target.
    """
    layout = ColumnLayout.of(draft, _beside_spectrum(draft))
    names = layout.inputs.names
    between = [names[at] for at in layout.between if not layout.is_set[at]]
    signs = [(Message("Between two responses"), between)]
    if layout.is_middle:
        nearest = [layout.nearest] if layout.nearest and (is_first_look or layout.followers) else []
        before = [names[at] for at in nearest if at not in layout.between]
        signs.append((Message("Just before the target, which has other columns after it"), before))
        signs.append((_AFTER, [names[at] for at in layout.after]))
    found = [replace(doubt, is_evident=True) for sign in signs if (doubt := _doubt(draft, [sign], False))]
    asked = {name for doubt in found for name in doubt.columns}
    signs = [
        (reason, [name for name in each if name not in asked]) for reason, each in _weak_signs(draft, layout)
    ]
    return [*found, *filter(None, [_doubt(draft, signs, likely=False)])]


def _beside_spectrum(draft: Draft) -> Inputs:
    return draft.inputs.without(set(compress(draft.inputs.names, _spectrum(draft.inputs))))


def _strong_signs(draft: Draft) -> Iterator[_Sign]:
    inputs = _beside_spectrum(draft)
    numbers, layout = inputs.numbers(), ColumnLayout.of(draft, inputs)
    for target, y in zip(draft.targets, draft.Y.T, strict=True):
        known, measured = ~np.isnan(y), dict(zip(inputs.names, numbers.T, strict=True)) | {target.name: y}
        yield Message("Named like an earlier prediction"), estimates(measured, target.name)
        terms = [inputs.names[at] for at in reproducing(numbers[known], y[known])]
        yield Message("The target can be computed from"), terms
    yield Message("Named as a result, or as a result's scatter"), _named_as_results(draft, layout)
    names = layout.inputs.names
    beside = range(max(0, layout.before - 1), len(names))
    verdicts = (at for at in beside if is_verdict(layout.inputs.columns[at], layout.inputs.X[:, at]))
    yield Message("A pass or a fail, beside the target"), [names[at] for at in verdicts]
    namesakes = _namesakes(draft)
    unset = unset_in_design(inputs.without(namesakes))
    # MATLAB's Y[1] and Y[2], or y1 and y2 beside a design
    if all(name.endswith("]") for name in namesakes) or unset is not None:
        yield Message("Named like the target"), namesakes
    yield Message("Not set by the design that the other inputs form"), unset or []
    # The tags of a log stand in any order, and with labels alone before it the target comes first.
    is_log = draft.stated.time or draft.stated.ordered or serial_dependence(inputs.X, draft.y) == "strong"
    follows_labels = layout.inputs.categorical[: layout.before].all()
    if is_log or (follows_labels and len(inputs.names) == len(draft.inputs.names)):
        return
    after = (at for at in layout.after if not (layout.is_set[at] or layout.acts_on_target(at)))
    yield _AFTER, [names[at] for at in after]
    is_timed = any(map(is_elapsed, inputs.names, numbers.T))  # so its inputs may only drift together
    if layout.followers and layout.closeness >= _RELATED and layout.follow_settings and not is_timed:
        yield _followers(layout)


def _weak_signs(draft: Draft, layout: ColumnLayout) -> Iterator[_Sign]:
    yield Message("Named like the target"), _namesakes(draft)
    names, free = layout.inputs.names, ~layout.is_set
    if len(names) < len(draft.inputs.names):
        yield Message("Not part of the spectrum"), list(compress(names, free))
    if 0 < len(layout.followers) <= _MOST_FOLLOWERS and layout.closeness >= _CLOSE:
        yield _followers(layout)
    X = layout.X
    for y in filled(draft.Y[evenly(len(draft.Y), len(X))]).T if X.shape[1] > 1 else ():
        closeness = np.maximum(np.abs(correlations(X, y)), np.abs(correlations(ranks(X), ranks(y))))
        close = np.flatnonzero(free & (closeness >= _VERY_CLOSE))[:_FEWEST_CHANNELS]
        copies = [names[at] for at in close if _stands_for_target(X, at, y)]
        yield Message("Almost the target over again"), copies


def _followers(layout: ColumnLayout) -> _Sign:
    names = [layout.inputs.names[at] for at in reversed(layout.followers)]
    return Message("Beside the target, and decided by the settings"), names


def _named_as_results(draft: Draft, layout: ColumnLayout) -> list[str]:
    """Find the columns that are named as results, and all measured ones between them and the target."""
    responses, names = [target.name for target in draft.targets], layout.inputs.names
    outputs = [at for at, name in enumerate(names) if is_named_as_output(name, draft.whole.raw.other_names)]
    between = (at for at in range(min(outputs, default=len(names)), layout.before) if not layout.is_set[at])
    found = {*outputs, *between, *(at for at, name in enumerate(names) if is_scatter_of(name, responses))}
    return [names[at] for at in sorted(found)]


def _namesakes(draft: Draft) -> list[str]:
    """Columns such as y2 beside the target y1, unless all are named so."""

    def stem(name: str) -> str | None:
        return (match := _NUMBERED.fullmatch(name)) and match[1].casefold()

    stems, inputs = {stem(target.name) for target in draft.targets} - {None}, draft.inputs
    found = [each.name for each in inputs.columns if not each.categories and stem(each.name) in stems]
    return found if len(found) < len(inputs.columns) else []


def _stands_for_target(X: Array, at: int, y: Array) -> bool:
    """Whether the column is a function of the target, or was not set and leaves the others little to add."""
    x = X[:, at]
    if len(y) < _FEWEST_PROXY_ROWS:
        return False
    if abs(correlations(ranks(X[:, [at]]), ranks(y))[0]) >= _MONOTONE:
        return True
    others = np.delete(X, at, axis=1)
    is_unset = np.ptp(x) > _EVEN_RANGE * x.std() or explained(x, others)[0] > _CLOSE**2
    return bool(is_unset and explained(residuals(y, cubic(x)), others)[0] < _RELATED)


def _spectrum(inputs: Inputs) -> Flags:
    """Many columns whose names differ only by a number, and of which each is much like the next."""
    stems = [_NUMBER.sub("#", name) for name in inputs.names]
    stem, count = Counter(stems).most_common(1)[0]
    block = np.array(stems) == stem
    if count < _FEWEST_CHANNELS:
        return np.zeros(len(stems), bool)
    along = np.argsort([float(_NUMBER.findall(name)[-1]) for name in compress(inputs.names, block)])
    Z = standardised(filled(inputs.X[evenly(len(inputs.X), _MOST_ROWS)][:, block][:, along]))
    return block & (np.median((Z[:, 1:] * Z[:, :-1]).mean(axis=0)) >= _CLOSE)


def _doubt(draft: Draft, signs: Sequence[_Sign], likely: bool) -> Doubt | None:
    evidence, doubted = None, set[str]()
    for reason, found in signs:
        found = [name for name in found if name not in draft.named and name not in doubted]
        is_block = likely and len(found) >= _FEWEST_CHANNELS
        if found and not is_block and len(doubted) + len(found) < len(draft.inputs.columns):
            doubted.update(found)
            said = Message("{reason}: {names}.", reason=reason, names=some(found))
            evidence = Message("{first} {second}", first=evidence, second=said) if evidence else said
    if not evidence:
        return None
    names = [name for name in draft.inputs.names if name in doubted]
    question = Message("Are {names} known before a run, or are they results?", names=some(names))
    unknown = Message("If results")
    if len(names) == 1:
        question = Message("Is “{name}” known before a run, or is it a result?", name=names[0])
        unknown = Message("If a result")
    known = Message("If known")
    settable = Choice(known, Message("Known beforehand, and I can set it"), {"settable": names})
    measured = Choice(known, Message("Known beforehand, but I cannot set it"), {"measured": names})
    result = Choice(unknown, Message("A result, known only afterwards"), {"ignore": names})
    return Doubt(
        "inputs", names, question, evidence, (settable, measured, result), result if likely else settable
    )
