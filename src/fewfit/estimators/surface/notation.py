"""Terms as people write them: by the inputs' names, or by the letters A, B, C of a printout."""

import re
from collections.abc import Collection, Sequence
from itertools import count
from string import ascii_uppercase

from fewfit._utils.formatting import some
from fewfit.data.expressions.parser import PLAIN_SIGNS, name_patterns
from fewfit.estimators.polynomials import Term
from fewfit.messages import InputError
from fewfit.reading import find_column

PRESETS = ("linear", "interactions", "full", "backward")

_SPELLINGS = {"quadratic": "full", "2fi": "interactions", "backward elimination": "backward"}
_LETTERS = ascii_uppercase.replace("I", "")  # which stands for the intercept
# A small letter marks a factor that is hard to change.
_LETTERED = re.compile(r"([A-Z]|[a-z](?=\s*:))(\s*:.*)?")
_POWER = re.compile(r"\s*(?:(?:\^|\*\*)\s*(\d)|([²³]))")
_TIMES = re.compile(r"\s*[*:·]\s*")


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
    patterns = name_patterns(plain)
    rest, terms, is_product = text.translate(PLAIN_SIGNS).strip(), list[list[int]](), False
    while rest := rest if is_product else rest.lstrip(" ,;+、"):
        name = max((found[0] for pattern in patterns if (found := pattern.match(rest))), key=len, default="")
        word = name or re.split(r"[\s,;+、*:·^²³]", rest)[0]
        if name:
            factors = [plain.index(find_column(plain, name))]
        elif word and "".join(spelt := re.findall("[A-Za-z]'*", word)) == word and set(spelt) <= set(letters):
            factors = list(map(letters.index, spelt))
        else:
            raise InputError(
                "{setting.terms} takes {presets}, or terms such as “A, B, A*B, A^2”. “{word}” is none of "
                "the inputs: {names}.",
                presets=PRESETS,
                word=word or rest,
                names=some(f"{letter} = {name}" for letter, name in zip(letters, names, strict=True)),
            )
        rest = rest[len(word) :]
        if power := _POWER.match(rest):
            factors += factors[-1:] * (int(power[1] or "²³".index(power[2]) + 2) - 1)
            rest = rest[power.end() :]
        terms.append(terms.pop() + factors if is_product else factors)
        times = _TIMES.match(rest)
        rest, is_product = (rest[times.end() :] or times[0], True) if times else (rest, False)
    return [tuple(sorted(term)) for term in terms]
