"""Terms as people write them: by the inputs' names, or by the letters A, B, C of a printout."""

import re
from collections.abc import Collection, Sequence
from itertools import count
from string import ascii_uppercase

from fewfit._utils.formatting import some
from fewfit.data.expressions.parser import PLAIN_SIGNS, Unreadable, parse
from fewfit.data.expressions.tree import Expression, leaf
from fewfit.estimators.polynomials import Term
from fewfit.messages import InputError
from fewfit.reading import find_column, name_key

PRESETS = ("linear", "interactions", "full", "backward")

_SPELLINGS = {"quadratic": "full", "2fi": "interactions", "backward elimination": "backward"}
_LETTERS = ascii_uppercase.replace("I", "")  # which stands for the intercept
# A small letter marks a factor that is hard to change.
_LETTERED = re.compile(r"([A-Z]|[a-z](?=\s*:))(\s*:.*)?")
_WORD = re.compile(r"""(?!["'`])[^\s,;+、*:·^²³]+""")


def letters_of(names: Sequence[str], blocks: Collection[int] = ()) -> list[str]:
    """Blocks keep their names. So do inputs whose names are letters, or start with them as in A:Temp."""
    own = {at: _LETTERED.fullmatch(name) for at, name in enumerate(names) if at not in blocks}
    kept = {at: match[1] for at, match in own.items() if match}
    kept = kept if len(set(kept.values())) == len(kept) else {}
    spare = (
        letter
        for letter in (_LETTERS[n % 25] + "'" * (n // 25) for n in count())
        if letter not in kept.values()
    )
    return [name if at in blocks else kept.get(at) or next(spare) for at, name in enumerate(names)]


def parse_terms(text: str, names: Sequence[str], blocks: Collection[int] = ()) -> str | list[Term]:
    """Read a preset, or a list of terms such as "temp, B, temp*time, AB, dose^2"."""
    if (preset := _SPELLINGS.get(key := text.strip().lower(), key)) in PRESETS:
        return preset
    letters, plain = letters_of(names, blocks), [name.translate(PLAIN_SIGNS) for name in names]

    def refusal(word: str) -> InputError:
        return InputError(
            "{setting.terms} takes {presets}, or terms such as “A, B, A*B, A^2”. “{word}” is none of the "
            "inputs: {names}.",
            presets=PRESETS,
            word=word,
            names=some(f"{letter} = {name}" for letter, name in zip(letters, names, strict=True)),
        )

    def meaning(word: str) -> Expression:
        if name_key(word) in map(name_key, plain):
            return leaf("factors", (plain.index(find_column(plain, word)),))
        if "".join(spelt := re.findall("[A-Za-z]'*", word)) != word or not set(spelt) <= set(letters):
            raise refusal(word)
        return leaf("factors", tuple(map(letters.index, spelt)))

    try:
        items = parse(text.lstrip(" ,;+、"), plain, _WORD, meaning, is_list=True).sides
        return [tuple(sorted(_factors(item))) for item in items]
    except Unreadable as error:
        raise refusal(text.strip()) from error


def _factors(term: Expression) -> Term:
    match term.op, term.operands:
        case "factors", _:
            return term.value
        case "multiply", (first, second):
            return _factors(first) + _factors(second)
        case "power", (base, power) if power.value in range(1, 10):  # AB² is A·B²
            return _factors(base) + _factors(base)[-1:] * (int(power.value) - 1)
    raise Unreadable
