"""Text for people, kept as a template and its values until it is shown in the reader's language.

A template names a setting by its Python keyword, as {setting.sheet} or, with a value, {setting.encoding:gbk}.
Each front end words that as its own flag, keyword or control.

A value called `row` is a row's number, and a list called `rows` holds several. Under `naming_runs`, a message
gives the numbers of their runs in their place, so that "Row {row} has" reads "Run 12 has".
"""

import locale
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

LANGUAGES = ("en", "zh")
# Where a template has its rows, with the words that any language puts around their numbers.
_ROWS = re.compile(r"(?:(?P<capital>R)ows? |rows? |第 )?\{(?P<key>rows?)\}(?: 行)?")


def as_keyword(name: str, value: str) -> str:
    """A setting as Python has it."""
    return f"{name}={value!r}" if value else f"`{name}`"


# Given a setting's keyword and a value or "", the words by which the user knows it.
Wording = Callable[[str, str], str]

_language: ContextVar[str] = ContextVar("language", default="en")
_wording: ContextVar[Wording] = ContextVar("wording", default=as_keyword)
_runs: ContextVar[Mapping[int, int] | None] = ContextVar("runs", default=None)


def current_language() -> str:
    return _language.get()


@contextmanager
def language(code: str, wording: Wording | None = None) -> Iterator[None]:
    """Show every message inside the block in this language, and with a front end's words for settings."""
    code_token, wording_token = _language.set(code), _wording.set(wording or _wording.get())
    try:
        yield
    finally:
        _language.reset(code_token)
        _wording.reset(wording_token)


@dataclass(frozen=True)
class Setting:
    """A setting to pass as a value, where its name or its own value is not known in advance."""

    keyword: str
    value: str = ""

    def __format__(self, value: str) -> str:
        return _wording.get()(self.keyword, value or self.value)


class _Settings:
    def __getattr__(self, keyword: str) -> Setting:
        return Setting(keyword)


@contextmanager
def naming_runs(by_row: Mapping[int, int]) -> Iterator[None]:
    """Make the block's messages name runs. They keep those numbers, wherever they are shown later."""
    token = _runs.set(by_row)
    try:
        yield
    finally:
        _runs.reset(token)


def run_numbers(rows: Iterable[int | str]) -> list[str] | None:
    """Give these rows' runs, or None unless each has one. The dots that end a shortened list stay."""
    by_row, texts = _runs.get() or {}, list(map(str, rows))
    found = [by_row.get(int(text)) if text.isdecimal() else text for text in texts]
    return list(map(str, found)) if by_row and None not in found else None


@dataclass(frozen=True)
class _Runs:
    numbers: tuple[str, ...]

    def __format__(self, capital: str) -> str:
        first, *more = self.numbers
        text = _("runs {numbers}", numbers=self.numbers) if more else _("run {numbers}", numbers=first)
        return text.capitalize() if capital else text


def _with_runs(values: dict[str, object]) -> dict[str, object]:
    for key, rows in (("row", [values.get("row")]), ("rows", values.get("rows"))):
        if key in values and isinstance(rows, list) and not isinstance(values[key], _Runs):
            values[key] = _Runs(tuple(found)) if (found := run_numbers(map(str, rows))) else values[key]
    return values


def locale_language() -> str:
    """The language of the user's locale. Windows sets no variable and names it "Chinese (Simplified)"."""
    names = [*map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")), locale.getlocale()[0]]
    return "zh" if next(filter(None, names), "").lower().startswith(("zh", "chinese")) else "en"


@cache
def catalog(code: str) -> dict[str, str]:
    """Every translation into one language, by its English template."""
    if code == "en":
        return {}
    import polib

    translations: dict[str, str] = {}
    for path in sorted((files("fewfit") / "locale" / code).iterdir(), key=lambda path: path.name):
        translations |= {entry.msgid: entry.msgstr for entry in polib.pofile(path.read_text("utf-8"))}
    return translations


def _(template: str, /, **values: object) -> str:
    """Translate a template now. Users' text goes in the values, never in the template."""
    shown = {k: ", ".join(map(str, v)) if isinstance(v, list | tuple) else v for k, v in values.items()}
    text = catalog(current_language()).get(template, template)
    if any(isinstance(value, _Runs) for value in values.values()):
        text = _ROWS.sub(r"{\g<key>:\g<capital>}", text)
    return text.format(setting=_Settings(), **shown)


class Message:
    """A sentence that is translated each time `str` is called on it. List values are joined by commas."""

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        self.values = _with_runs(values)

    def __str__(self) -> str:
        return _(self.template, **self.values)

    def __repr__(self) -> str:
        return f"Message({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and vars(self) == vars(other)


@dataclass(frozen=True)
class Translated:
    """A finished sentence in every language. Unlike a template, it still reads right in a later version."""

    texts: Mapping[str, str]

    @classmethod
    def of(cls, message: Message) -> "Translated":
        texts = {}
        for code in LANGUAGES:
            with language(code):
                texts[code] = str(message)
        return cls(texts)

    def __str__(self) -> str:
        return self.texts.get(current_language(), self.texts["en"])


class InputError(ValueError):
    """Something the user can fix. The message names the cause and the fix."""

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(template)
        self.message = Message(template, **values)

    def __str__(self) -> str:
        return str(self.message)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"
