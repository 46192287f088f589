"""Writing a file whole or not at all, and never at the cost of the user's work."""

import errno
import os
import secrets
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from fewfit.messages import InputError, _
from fewfit.runtime import note

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)  # seconds


def patiently(action: Callable[[], object]) -> None:
    """Try a few times, since on Windows a virus scanner locks a file for a moment after it is written."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            action()
            return
        time.sleep(pause)
    action()


def check_writable(path: Path) -> None:
    """Refuse a read-only file, which a rename would replace, and on Windows an open one."""
    if not path.stat().st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, _("it is read-only"), str(path))
    patiently(lambda: path.open("r+b").close())


def free_name(path: Path, tag: str = "") -> Path:
    """The first of name-tag1, name-tag2… that is not taken."""
    stem, suffix = (path.name, "") if path.is_dir() else (path.stem, path.suffix)
    names = (path.with_name(f"{stem}-{tag}{number}{suffix}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def atomic_write(
    path: str | os.PathLike[str], is_ours: Callable[[Path], bool] | None = None
) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix. It replaces `path` only if the block ends well.

    A file that is already there, and of which `is_ours` is false, is kept under a new name.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".fewfit-{secrets.token_hex(4)}{Path(path).suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not target.is_file() and not target.is_dir():
            yield target  # a device or a pipe is written to, never replaced
            return
        try:
            yield draft
            if target.is_file():
                check_writable(target)
                draft.chmod(target.stat().st_mode)
                if is_ours and target.stat().st_size and not is_ours(target):
                    shutil.copy2(target, kept := free_name(target, "kept"))
                    note("{path} held other work, which is now in {kept}.", path=str(path), kept=kept.name)
            patiently(lambda: draft.replace(target))
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            "Cannot write {path}: {reason}. Close it if it is open, or choose another place.",
            path=str(path),
            reason=error.strerror or str(error),
        ) from error
