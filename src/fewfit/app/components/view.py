"""What every step works with: its piece of work, handlers that speak its language, and redrawing."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlencode

from nicegui import ui

from fewfit.app.state.job import explain
from fewfit.app.state.shelf import Shelf
from fewfit.app.state.stored import State
from fewfit.app.state.work import Work
from fewfit.app.wording import as_control
from fewfit.messages import InputError, _, current_language, language
from fewfit.runtime import Cancelled, Watcher, watching

Result = TypeVar("Result")

_TICK_SECONDS = 0.25
_QUIET_TICKS = 4  # work that is done by then shows only a moving line
_ANSWER_SECONDS = 5  # a page that takes longer to answer is asleep or out of contact

# Whether the present action has waited for slow work, so that the user may have gone on to something else.
_is_late: ContextVar[bool] = ContextVar("is_late", default=False)


class Area:
    """A part of the page that can be built again. The old content stays until the new is ready."""

    def __init__(self, build: Callable[[], Awaitable[None]]) -> None:
        self._build, self._turn = build, asyncio.Lock()
        self._box = ui.element().classes("area")

    async def built(self) -> None:
        async with self._turn:
            pass

    async def refresh(self, accept: Callable[[ui.element], Awaitable[bool]] | None = None) -> None:
        """If `accept` refuses the new content, the old stays."""
        async with self._turn:
            if self._box.is_deleted:
                return
            spent = list(self._box)
            try:
                with self._box, ui.element().classes("area") as new:
                    await self._build()
                if accept and not await accept(new):
                    spent = [new]
            finally:
                for content in spent:
                    if not content.is_deleted:
                        content.delete()

    @property
    def is_building(self) -> bool:
        return self._turn.locked()


class View:
    """One loaded page. Its address names the work and the step, so reloading and going back just work."""

    def __init__(
        self, shelf: Shelf, work: Work, step: str, token: str, build: Callable[["View"], Awaitable[None]]
    ) -> None:
        self.shelf, self.work, self.step, self._token = shelf, work, step, token
        self.language = current_language()
        self.seen: int | None = work.revision  # None if the page is behind in any case
        self._client, self._build = ui.context.client, build
        self._busy = ui.linear_progress(show_value=False, size="3px").props("indeterminate").classes("busy")
        self._busy.visible = False
        self._waiting: list[Watcher] = []
        self._busy_ticks = 0
        with ui.element().classes("activity").props("role=status") as self._activity:
            self._doing = ui.label()
            ui.button(_("Cancel"), on_click=self._cancel).props("flat dense no-caps color=negative")
        self._activity.visible = False
        ui.timer(_TICK_SECONDS, self.handler(self._show_activity, quiet=True))
        self._followers: list[Callable[[], object]] = []
        self.unfolded: set[str] = set()
        self.downloads: dict[str, tuple[ui.element, Callable[[], bytes]]] = {}  # by file name
        self.is_outdated = False  # something was typed that the page does not show yet
        self.refusal: InputError | None = None  # of what was typed into the box that was just left
        self.moving_lines = asyncio.Lock()  # until the page follows, a button may stand by the wrong line
        self.no_upload = asyncio.Event()
        self.no_upload.set()
        with ui.element().classes("alert").props("role=alert") as self._alert:
            self._problem = ui.label()
            close = ui.button(icon="close", on_click=lambda: self._alert.set_visibility(False))
            close.props("flat round dense").props["aria-label"] = _("Close")
        self._alert.visible = False
        self._area = Area(self._draw)

    @property
    def state(self) -> State:
        return self.work.state

    async def refresh(self) -> None:
        """Draw the page again. After slow work, this leaves alone a user who has gone on to type."""
        await (self.refresh_when_idle() if _is_late.get() else self._area.refresh())

    async def refresh_when_idle(self) -> None:
        """Draw the page again, unless that would take the cursor or a keystroke. The frame then retries."""
        self.seen = None
        await self._area.built()
        if not await self.ask_page("mayRedraw()") or self._area.is_building:
            return
        followers, downloads = self._followers, self.downloads
        is_outdated, refusal = self.is_outdated, self.refusal

        async def accept(new: ui.element) -> bool:
            if await self.ask_page(f"handOver(getHtmlElement({new.id}))", unanswered=True):
                return True
            self.seen, self._followers, self.downloads = None, followers, downloads
            self.is_outdated, self.refusal = self.is_outdated or is_outdated, self.refusal or refusal
            self._note_changes()
            return False

        await self._area.refresh(accept)

    async def follow_typing(self) -> None:
        """Show what was typed into a box that has been left, perhaps for another."""
        if self.is_outdated:
            await self.refresh_when_idle()

    async def parts_left(self) -> None:
        """Wait until the cursor is in none of the page's own areas, so that they can be drawn again."""
        while await self.ask_page("isInPart()"):
            await asyncio.sleep(_TICK_SECONDS)

    async def ask_page(self, question: str, unanswered: bool = False) -> bool:
        """Call a function of view.js."""
        try:
            return bool(await self._client.run_javascript(question, timeout=_ANSWER_SECONDS))
        except TimeoutError:
            return unanswered

    async def _draw(self) -> None:
        await self.no_upload.wait()  # it would end with the old content
        self.is_outdated, self.refusal = False, None
        try:
            await self.wait_for(self.work.catch_up)
        finally:  # a file that cannot be opened must not cost the user the page
            self.seen, self._followers, self.downloads = self.work.revision, [], {}
            await self._build(self)
            self.no_upload.set()

    async def up_to_date(self) -> None:
        """Wait until the page shows all that was typed or uploaded before now."""
        await self.no_upload.wait()
        await self._area.built()
        if self.is_outdated or self.seen is None:
            await self.refresh()

    def follow(self, update: Callable[[], object]) -> None:
        """Call this now, and after each action until the page is drawn again."""
        self._followers.append(update)
        update()

    def alert(self, text: object) -> None:
        self._problem.text, self._alert.visible = str(text), True

    def handler(self, action: Callable[..., Any], *, quiet: bool = False) -> Callable[..., Awaitable[None]]:
        """Events and timers run outside the page's context, so each must set the language again.

        What an action changes is saved. An error stays until the next action that is not quiet.
        """
        takes_event = any(p.default is p.empty for p in inspect.signature(action).parameters.values())

        async def handle(*event: Any) -> None:
            # The sender may be redrawn away while its handler waits.
            with language(self.language, as_control), self._client:
                self._alert.visible &= quiet
                _is_late.set(False)
                try:
                    if inspect.iscoroutine(result := action(*event) if takes_event else action()):
                        await result
                    if not quiet:
                        self._note_changes()
                except Exception as error:
                    self.alert(explain(error))

        return (lambda event: handle(event)) if takes_event else (lambda: handle())

    def _note_changes(self) -> None:
        is_current = self.seen == self.work.revision
        self.work.save()
        self.seen = self.work.revision if is_current else self.seen
        for update in self._followers:
            update()

    async def wait_for(self, work: Callable[[], Result]) -> Result:
        """Do slow work in a thread, which inherits the language. The user can cancel it."""
        with watching(apart=True) as watcher:
            self._waiting.append(watcher)
            self._busy.visible = True
            try:
                return await asyncio.to_thread(work)
            except Cancelled:
                raise InputError("You cancelled this.") from None
            finally:
                self._waiting = [each for each in self._waiting if each is not watcher]
                self._busy.visible = bool(self._waiting)
                _is_late.set(True)

    def _show_activity(self) -> None:
        self._busy_ticks = self._busy_ticks + 1 if self._waiting else 0
        self._activity.visible = self._busy_ticks > _QUIET_TICKS
        if self._waiting:
            self._doing.text = str(self._waiting[-1].activity or _("Working…"))

    def _cancel(self) -> None:
        for watcher in self._waiting:
            watcher.stop.set()

    def address(self, **changes: str) -> str:
        parts = {"language": self.language, "work": self.work.folder.name, "step": self.step} | changes
        return f"/{parts.pop('language')}?{urlencode(parts | {'token': self._token})}"

    async def go(self, step: str) -> None:
        self._check_refusal()
        if step != self.step:
            self.step = step
            ui.navigate.history.push(self.address())
        await self._area.refresh()
        self._client.run_javascript("scrollTo(0, 0)")

    def button(
        self, text: str, action: Callable[[], Any], icon: str | None = None, *, main: bool = False
    ) -> ui.button:
        def act() -> Any:
            self._check_refusal()
            return action()

        button = ui.button(text, icon=icon).props("no-caps unelevated" if main else "no-caps outline")
        return self.on_click(button, act, asyncio.Lock())

    def on_click(self, button: ui.button, action: Callable[[], Any], turn: asyncio.Lock) -> ui.button:
        """Ignore a click that came while the last was being acted on, as in a double click."""

        async def act() -> None:
            if not (turn.locked() or button.is_deleted):
                async with turn:
                    if inspect.iscoroutine(result := action()):
                        await result

        return button.on_click(self.handler(act))

    def _check_refusal(self) -> None:
        """The click that left a box must not go on as if nothing had been typed there."""
        if self.refusal:
            raise self.refusal

    def link(self, text: str, step: str, *, main: bool = True) -> None:
        self.button(text, partial(self.go, step), main=main).props("icon-right=arrow_forward")
