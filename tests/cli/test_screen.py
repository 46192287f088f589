"""Long work shows how far it is, and short work shows nothing."""

import io
import sys
import time

import pytest

from fewfit.cli import screen
from fewfit.messages import Message
from fewfit.runtime import collecting_notes, watching, working


@pytest.mark.parametrize("is_terminal", [False, True])
def test_long_work_is_named_with_its_share(monkeypatch, is_terminal):
    shown = io.StringIO()
    shown.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", shown)
    monkeypatch.setenv("TERM", "xterm")
    with watching() as watcher, screen.Screen().following(watcher):
        with working(Message("Quick")):
            pass
        with working(Message("Outer")), collecting_notes(), working(Message("[bold]Inner")) as activity:
            activity.done, deadline = 0.4, time.monotonic() + 30
            while "40%" not in shown.getvalue() and time.monotonic() < deadline:
                time.sleep(0.05)
    assert "[bold]Inner: 40%" in shown.getvalue() and "Quick" not in shown.getvalue()
