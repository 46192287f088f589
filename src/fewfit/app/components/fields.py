"""Controls that show a part of the state and write straight back to it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from nicegui import ui
from pydantic import BaseModel

from fewfit.app.components.view import View
from fewfit.messages import InputError, _
from fewfit.reading.cells import name_key
from fewfit.reading.names import find_column

FIELD = "outlined dense"
_MOST_CHIPS = 12  # more names than this are shown as a count
_IF_TYPED = "e => e.target.value?.trim() && !e.relatedTarget?.closest('.q-menu') && emit(e.target.value)"

Field = TypeVar("Field", ui.input, ui.select)


def get(owner: Any, key: Any) -> Any:
    return getattr(owner, key) if isinstance(owner, BaseModel) else owner[key]


def setter(owner: Any, key: Any) -> Callable[[Any], None]:
    return lambda value: (
        setattr(owner, key, value) if isinstance(owner, BaseModel) else owner.__setitem__(key, value)
    )


def text(
    view: View, label: object, owner: Any, key: Any, placeholder: str = "", *, redraw: bool = False
) -> ui.input:
    """Make a box to type in. With `redraw`, the page follows once the box is left."""

    def put(event: Any) -> None:
        setter(owner, key)(event.value or "")
        view.is_outdated |= redraw

    field = ui.input(str(label), value=get(owner, key), placeholder=placeholder, on_change=view.handler(put))
    if redraw:
        _redraw_when_left(view, field).on("keydown.enter", view.handler(view.up_to_date))
    return field.props(f"{FIELD} stack-label")


def cell(view: View, label: str, owner: Any, key: Any, placeholder: str = "") -> ui.input:
    """Make a small box for a dense grid, whose headings say what `label` says to a screen reader."""
    put = view.handler(lambda event: setter(owner, key)(event.value or ""))
    field = ui.input(value=get(owner, key), placeholder=placeholder, on_change=put)
    field.props(FIELD).classes("cell").props["aria-label"] = label
    return field


def cell_choice(view: View, label: str, options: Mapping[str, object], owner: Any, key: str) -> ui.select:
    labels = {name: str(each) for name, each in options.items()}
    value = get(owner, key) if get(owner, key) in labels else ""
    select = ui.select(labels, value=value, on_change=_changing(view, setter(owner, key)))
    select.props(f"{FIELD} options-dense").classes("cell").props["aria-label"] = label
    return select


def _redraw_when_left(view: View, field: Field) -> Field:
    """Redraw only when idle, or the click that left the box would land on a button that is gone."""
    return field.on(
        "focusout", view.handler(view.follow_typing, quiet=True), js_handler="() => whenIdle(emit)"
    )


def _changing(view: View, take: Callable[[Any], object]) -> Callable[..., Any]:
    """The page is drawn again even if the change is refused, so that the control shows the value in use."""

    async def change(event: Any) -> None:
        try:
            take(event.value)
        finally:
            await view.refresh()

    return view.handler(change)


def tick(view: View, label: object, value: bool, take: Callable[[bool], object]) -> ui.checkbox:
    return ui.checkbox(str(label), value=value, on_change=_changing(view, take)).props("dense")


def toggle(view: View, options: Mapping[Any, object], owner: Any, key: str) -> ui.toggle:
    labels = {name: str(label) for name, label in options.items()}
    shown = ui.toggle(labels, value=get(owner, key), on_change=_changing(view, setter(owner, key)))
    return shown.props("no-caps unelevated")


def choice(
    view: View, label: object, options: Mapping[Any, object], value: Any, take: Callable[[Any], object]
) -> ui.select:
    labels = {name: str(each) for name, each in options.items()}
    return ui.select(labels, label=str(label), value=value, on_change=_changing(view, take)).props(FIELD)


def name(
    view: View,
    label: object,
    names: Sequence[str],
    value: str | None,
    take: Callable[[Any], object],
    *,
    clearable: bool = False,
    or_number: bool = False,
) -> ui.select:
    """Make a box for one of these names, picked or typed. A typed one counts with or without Enter."""

    def resolve(typed: str | None) -> None:
        matches = [each for each in names if typed and name_key(typed) in name_key(each)]
        if or_number and typed and typed.strip().isdecimal():
            take(typed.strip())
        elif typed is not None or clearable:
            take(typed and (matches[0] if len(matches) == 1 else find_column(names, typed)))

    def leave(event: Any) -> None:
        view.is_outdated = True
        try:
            resolve(event.args)
        except InputError as error:
            view.refusal = error
            raise

    select = ui.select(
        list(names),
        label=str(label),
        value=value if value in names else None,
        new_value_mode="add-unique",
        clearable=clearable,
        on_change=_changing(view, resolve),
    )
    # The chosen name stands beside the box for typing, where it can wrap, and not in it, where it is cut.
    select.props(f'{FIELD} placeholder=" "', remove="fill-input hide-selected").classes("typed-name")
    select.on("focusout", view.handler(leave), js_handler=_IF_TYPED)
    return _redraw_when_left(view, select)


def several(
    view: View,
    label: object,
    options: Sequence[str] | Mapping[str, str],
    values: Sequence[str],
    take: Callable[[list[str]], object],
) -> ui.select:
    """Each tick counts at once, and the page follows when the menu closes."""
    is_open, shown = False, [each for each in values if each in options]

    async def change(event: Any) -> None:
        try:
            take(list(event.value))
        except InputError:
            await view.refresh()
            raise
        if not is_open:
            await view.refresh()

    async def turn(opened: bool) -> None:
        nonlocal is_open
        is_open = opened
        if not opened and select.value != shown and not select.is_deleted:
            await view.refresh()

    listed = dict(options) if isinstance(options, Mapping) else list(options)
    select = ui.select(
        listed, label=str(label), value=list(shown), multiple=True, on_change=view.handler(change)
    )
    select.on("popup-show", view.handler(lambda: turn(True), quiet=True))
    select.on("popup-hide", view.handler(lambda: turn(False), quiet=True))
    if len(shown) > _MOST_CHIPS:
        select.props["display-value"] = _("{count} columns", count=len(shown))
    return select.props(FIELD + " use-chips" * (len(shown) <= _MOST_CHIPS))


@contextmanager
def folded(view: View, title: object, opened: bool = False) -> Iterator[None]:
    """Make a folded part, which stays open when the page is drawn again."""
    key = f"{view.step} {title}"

    def turn(event: Any) -> None:
        (view.unfolded.add if event.value else view.unfolded.discard)(key)

    with ui.expansion(str(title), value=opened or key in view.unfolded, on_value_change=turn).props("dense"):
        yield


def small_button(
    view: View, label: str, icon: str, change: Callable[[], object], *, bare: bool = False
) -> None:
    """Make a button that adds or removes a line of a form."""

    async def act() -> None:
        change()
        await view.refresh()

    button = ui.button("" if bare else label, icon=icon).props("flat dense no-caps")
    view.on_click(button, act, view.moving_lines).props["aria-label"] = label
