"""Settings as words of the command line, and the command that repeats a run."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

_FLAGS = {"params": "--set", "ranges": "--range"}  # the rest are named as their keywords are
_FULL_WIDTH = str.maketrans(dict.fromkeys('"“”„', "＂") | {"`": "｀"})


def flag(keyword: str) -> str:
    return _FLAGS.get(keyword, "--" + keyword.replace("_", "-"))


def keyword(name: str) -> str:
    return {flag: keyword for keyword, flag in _FLAGS.items()}.get(name, name[2:].replace("-", "_"))


def as_flag(keyword: str, value: str) -> str:
    """A setting as the command line has it."""
    return command_line([flag(keyword), *filter(None, [value])])


def as_options(**options: object) -> list[str]:
    """Command-line words. A list repeats its option, True is a bare flag, and None or False is left out."""
    words = []
    for name, given in options.items():
        if name == "params" and isinstance(given, Mapping):
            pairs = ((f"{model}.{key}", value) for model in given for key, value in given[model].items())
            given = [f"{key}={value.tolist() if hasattr(value, 'tolist') else value}" for key, value in pairs]
        elif isinstance(given, Mapping):
            given = [f"{column}={_spelt(name, values)}".removeprefix("=") for column, values in given.items()]
        for value in given if isinstance(given, list | tuple) else [given]:
            if name == "event" and isinstance(value, bool):  # a value of the column, and no flag
                words += [flag(name), str(value)]
            elif value is True:
                words.append(flag(name))
            elif value is not None and value is not False:
                words += [flag(name), str(value)]
    return words


def _spelt(keyword: str, values: Any) -> str:
    """A column's limits, its flags, or the numbers that mark it as missing or mistyped."""
    if keyword == "blank" and values is None:
        return "unknown"
    listed = [values] if isinstance(values, str) or not isinstance(values, Iterable) else values
    texts = ["" if value is None else str(value).removesuffix(".0") for value in listed]
    if keyword in ("censored", "undetected"):
        return ",".join(texts)
    return (",".join(texts) or "none") if keyword in ("missing", "typo") else ":".join(texts)


def command_line(words: Iterable[str], windows: bool = os.name == "nt") -> str:
    """Write one line for the user's shell, in which file and column names stay text."""
    return " ".join(map(_quote_for_windows, words)) if windows else shlex.join(words)


def _quote_for_windows(word: str) -> str:
    """Spell a word so that cmd and PowerShell read it alike.

    Between quotes, one expands %name% and the other $name, so those signs end a quoted piece. PowerShell
    joins pieces only in a word that starts bare. What has no common spelling is written in its full-width
    form, by which a column is found too.
    """
    if re.fullmatch(r"[\w./\\:-]+", word):
        return word
    word = re.sub(r"[$](?=[$({?^])", "＄", word.translate(_FULL_WIDTH))
    if re.search(r"[$][\w:]|%\w+%", word) and re.match(r"[\w.]", word):
        return re.sub(r"[^\w./-]+", lambda piece: _quoted(piece[0]), word.replace("$:", "＄:"))
    return _quoted(re.sub(r"%(?=\w+%)", "％", re.sub(r"[$](?=[\w:])", "＄", word)))


def _quoted(text: str) -> str:
    return '"' + re.sub(r"(\\+)\Z", r"\1\1", text) + '"'  # backslashes are literal, except before a quote
