"""Second processes of fewfit's own. They only save time, so all work goes on without them."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def is_plain_python() -> bool:
    """Inside MATLAB, LabVIEW or a frozen program, `sys.executable` is that program, or is nothing."""
    name = Path(sys.executable or "").name
    return not getattr(sys, "frozen", False) and bool(
        re.fullmatch(r"python[\d.]*[tw]?(\.exe)?", name, re.IGNORECASE)
    )


@contextmanager
def helper_process(module: str) -> Iterator[subprocess.Popen | None]:
    """Run the module as a program while the block lasts, if a Python can be started."""
    command, quiet, process = [sys.executable, "-P", "-m", module], subprocess.DEVNULL, None
    with suppress(OSError):
        if is_plain_python():
            process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
    if process is None:
        yield None
        return
    with process:
        try:
            yield process
        finally:
            process.kill()
