"""Keeps compiled kernels on disk. That only saves time, so no fault of the disk may stop a fit."""

import hashlib
import pickle
import secrets
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


def _probe(locator: Any) -> None:
    """Try a folder once. numba uses `tempfile`, which on Windows retries for hours where it may not write."""
    (folder := Path(locator.get_cache_path())).mkdir(parents=True, exist_ok=True)
    (probe := folder / secrets.token_hex(4)).touch(exist_ok=False)
    with suppress(OSError):  # a virus scanner may hold it
        probe.unlink()


class _Files(CompileResultCacheImpl):
    """Says where a kernel is kept. It adds a checksum, as damaged machine code would crash the process."""

    _locator_classes: Any = tuple(
        type(locator.__name__, (locator,), {"ensure_cache_path": _probe})
        for locator in CompileResultCacheImpl._locator_classes
    )

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        # numba watches only the function's own file. The digest also covers those that it calls.
        return super().get_filename_base(f"{fullname}_{_DIGEST}", abiflags)

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        content = dumps(super().reduce(compiled))
        return zlib.crc32(content), content

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, content = stored
        return super().rebuild(context, pickle.loads(content)) if zlib.crc32(content) == checksum else None


class _Cache(FunctionCache):
    _impl_class = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # a damaged pickle can raise anything
            return super().load_overload(signature, context)
        with suppress(OSError):
            self.flush()  # or saving would fail on the same index
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def cached(compiled: Any) -> Callable[..., Any]:
    with suppress(RuntimeError):  # there is nowhere to write
        compiled._cache = _Cache(compiled.py_func)
    return compiled


def has_cache(compiled: Any) -> bool:
    folder, files = compiled.stats.cache_path, f"*.{compiled.__qualname__}_{_DIGEST}*.nbc"
    return bool(compiled.signatures or (folder and any(Path(folder).glob(files))))
