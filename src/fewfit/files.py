"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fewfit.messages import InputError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix. It replaces `path` only if the block ends well."""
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
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            "Cannot write {path}: {reason}. Close it if it is open, or choose another place.",
            path=str(path),
            reason=error.strerror or str(error),
        ) from error
