"""A second process that paints the report's PNGs, which take as long as the rest of it and hold the GIL.

A figure is pickled beside where its PNG will be, and that path is sent down a pipe. Whichever process first
renames the pickle paints it.
"""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from fewfit._utils.files import patiently
from fewfit._utils.interpreter import helper_process

_process: ContextVar[subprocess.Popen | None] = ContextVar("painter", default=None)


@contextmanager
def standing_by() -> Iterator[None]:
    """Start it now, so that it has loaded by the time that the block writes its one report."""
    with helper_process(__name__) as process:
        token = _process.set(process)
        try:
            yield
        finally:
            _process.reset(token)


def paint(figure: Any, path: Path) -> None:
    """Call `finish` before the file is used."""
    from fewfit.report.drawing import png

    if (process := _process.get()) and process.stdin and not process.stdin.closed:
        path.with_suffix(".waiting").write_bytes(pickle.dumps(figure))
        with suppress(OSError):  # if it has died, `finish` does its work
            process.stdin.write(json.dumps(str(path)).encode() + b"\n")
    else:
        path.write_bytes(png(figure))


def finish(paths: list[Path]) -> None:
    """Help from the other end, and make up for a process that has died."""
    if not (process := _process.get()):
        return
    for path in reversed(paths):
        _claim(path)
    process.communicate()
    for path in paths:
        if path.with_suffix(".taken").exists():
            _paint_file(path)


def _claim(path: Path) -> None:
    with suppress(FileNotFoundError):
        patiently(lambda: path.with_suffix(".waiting").rename(path.with_suffix(".taken")))
        _paint_file(path)


def _paint_file(path: Path) -> None:
    from fewfit.report.drawing import png, styled

    with styled(path.stem):
        path.write_bytes(png(pickle.loads(path.with_suffix(".taken").read_bytes())))
    patiently(path.with_suffix(".taken").unlink)


if __name__ == "__main__":
    import gc

    from fewfit.report.drawing import panels, png, styled

    gc.disable()
    with styled("first"):
        png(panels(2, 2)[0])  # the first figure loads the fonts and the backend
    for line in sys.stdin:
        _claim(Path(json.loads(line)))
    os._exit(0)  # its parent is waiting, and there is nothing to tidy
