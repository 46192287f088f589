"""Text for people, kept as a template and its values until it is shown in the reader's language."""

import locale
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.resources import files

LANGUAGES = ("en", "zh")

_language: ContextVar[str] = ContextVar("language", default="en")


def current_language() -> str:
    return _language.get()


@contextmanager
def language(code: str) -> Iterator[None]:
    """Show every message inside the block in this language."""
    token = _language.set(code)
    try:
        yield
    finally:
        _language.reset(token)


def locale_language() -> str:
    """The language of the user's locale. Windows sets no variable and names it "Chinese (Simplified)"."""
    names = [*map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")), locale.getlocale()[0]]
    return "zh" if next(filter(None, names), "").lower().startswith(("zh", "chinese")) else "en"


@cache
def catalog(code: str) -> dict[str, str]:
    """Every translation into one language, by its English template."""
    if code == "en":
        return {}
    from babel.messages.pofile import read_po

    translations: dict[str, str] = {}
    for path in sorted((files("fewfit") / "locale" / code).iterdir(), key=lambda path: path.name):
        with path.open("rb") as source:
            translations |= {str(entry.id): str(entry.string) for entry in read_po(source) if entry.id}
    return translations


def _(template: str, /, **values: object) -> str:
    """Translate a template now. Users' text goes in the values, never in the template."""
    shown = {
        name: ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
        for name, value in values.items()
    }
    return catalog(current_language()).get(template, template).format(**shown)


class Message:
    """A sentence that is translated each time `str` is called on it. List values are joined by commas."""

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        self.values = values

    def __str__(self) -> str:
        return _(self.template, **self.values)

    def __repr__(self) -> str:
        return f"Message({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and vars(self) == vars(other)


class InputError(ValueError):
    """Something the user can mend. The message names the cause and the mend."""

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(template)
        self.message = Message(template, **values)

    def __str__(self) -> str:
        return str(self.message)
