"""A run's Study on disk. It is only a cache: nothing that the user made depends on it.

A pickle suits only the versions that wrote it, and opening one runs its code. So its name is a signature, by
a key that stays outside the folder of work, which may be shared. One from another release or from someone
else is never opened.
"""

import hmac
import pickle
import secrets
from contextlib import suppress
from pathlib import Path

from fewfit._utils.files import atomic_write
from fewfit.messages import InputError
from fewfit.study.plan import Origin
from fewfit.study.results import Study


def keep_study(study: Study, run: Path) -> None:
    content = pickle.dumps(study)
    with suppress(OSError, InputError), atomic_write(_signed(run, content)) as draft:
        draft.write_bytes(content)


def kept_study(run: Path) -> Study | None:
    for path in run.glob("*.study"):
        with suppress(OSError):  # as where the home folder cannot hold a key
            if path == _signed(run, content := path.read_bytes()):
                return pickle.loads(content)
    return None


def _key() -> bytes:
    (path := Path.home() / ".fewfit-key").touch(0o600)
    if not (key := path.read_bytes()):
        path.write_bytes(key := secrets.token_bytes())
    return key


def _signed(run: Path, content: bytes) -> Path:
    key = _key() + repr(Origin().versions).encode()
    return run / f"{hmac.digest(key, content, 'sha256').hex()[:32]}.study"
