"""The one channel between work and whoever waits for it: notes and progress go out, and cancelling comes in.

Work calls `note`, `report`, `working` and `checkpoint`, wherever it is. A front end wraps it in `watching`.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from inspect import currentframe
from threading import Event
from traceback import walk_stack
from typing import Any, Literal

from fewfit.messages import Message, _

Stage = int | str  # a fold's number from 1, "final" or "check"


class Cancelled(Exception):
    """The watcher asked the work to stop."""


@dataclass(frozen=True)
class Progress:
    """One event of a run: first the notes on the data and every planned fit, then the fits' own news.

    Fits on a cluster report only that they have finished.
    """

    kind: Literal["note", "planned", "started", "best", "finished"]
    model: str = ""
    stage: Stage = ""
    done: float = 0.0  # the share of the whole run's work that is finished
    best: float | None = None  # with "best": a search's best fitness so far
    note: Message | None = None  # with "note"
    problem: int = 0  # which response, or which step of a forecast, counted from 0
    questions: Sequence[Any] = ()  # with the note that says that they are open
    repeat: int = 0  # which split of a repeated comparison, counted from 0


Listener = Callable[[Progress], None]


class Activity:
    """Work that may take a while. A front end reads how far it is, as often as it likes."""

    def __init__(self, title: Message) -> None:
        self.title = title
        self.done: float | None = None  # a share, if the work can tell

    def __str__(self) -> str:
        if self.done is None:
            return _("{title}…", title=self.title)
        return _("{title}: {done:.0%}", title=self.title, done=self.done)


def _warn_of_notes(event: Progress) -> None:
    if event.note:
        # The warning points at the user's line, which is the one after the outermost of ours.
        ours = [
            frame.f_globals.get("__name__", "").startswith("fewfit.")
            for frame, _ in walk_stack(currentframe())
        ]
        warnings.warn(str(event.note), stacklevel=len(ours) - ours[::-1].index(True) + 1)


@dataclass(frozen=True)
class Watcher:
    listen: Listener = _warn_of_notes
    stop: Event = field(default_factory=Event)
    outer: "Watcher | None" = None  # stopping it stops this one too
    activities: list[Activity] = field(default_factory=list)  # that are going on, the outermost first

    @property
    def stopped(self) -> bool:
        return self.stop.is_set() or (self.outer is not None and self.outer.stopped)

    @property
    def activity(self) -> Activity | None:
        """The one to show: the first that knows how far it is, or else the outermost."""
        return min(list(self.activities), key=lambda each: each.done is None, default=None)


_UNWATCHED = Watcher()
_watcher: ContextVar[Watcher] = ContextVar("watcher", default=_UNWATCHED)


@contextmanager
def watching(
    listen: Listener | None = None, cancel: Event | None = None, *, apart: bool = False
) -> Iterator[Watcher]:
    """Hear the block's events in place of the present listener, and let `cancel` stop it.

    If `apart`, the block's activities are shown to this watcher alone.
    """
    outer = _watcher.get()
    activities = [] if apart or outer is _UNWATCHED else outer.activities
    token = _watcher.set(Watcher(listen or outer.listen, cancel or Event(), outer, activities))
    try:
        yield _watcher.get()
    finally:
        _watcher.reset(token)


@contextmanager
def collecting_notes() -> Iterator[list[Message]]:
    """Keep the block's notes, each once, for the caller to show or store."""
    notes: list[Message] = []

    def keep(event: Progress) -> None:
        if event.note and event.note not in notes:
            notes.append(event.note)

    with watching(keep):
        yield notes


@contextmanager
def working(title: Message) -> Iterator[Activity]:
    """Name the block's work for whoever waits. It may set `done`."""
    activities, activity = _watcher.get().activities, Activity(title)
    activities.append(activity)
    try:
        yield activity
    finally:
        activities.remove(activity)


def report(event: Progress) -> None:
    _watcher.get().listen(event)


def note(template: str, /, **values: object) -> None:
    """Tell the user of a decision or a doubt. If nobody is watching, it is a warning."""
    report(Progress("note", note=Message(template, **values)))


def repeat(*notes: Message | None) -> None:
    """Tell the user notes that were made earlier."""
    for message in filter(None, notes):
        report(Progress("note", note=message))


def checkpoint(best: float | None = None) -> None:
    """Stop here if asked to, and pass on a search's progress. Long work calls this several times a second."""
    if _watcher.get().stopped:
        raise Cancelled
    if best is not None:
        report(Progress("best", best=float(best)))
