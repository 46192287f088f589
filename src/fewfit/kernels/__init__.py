"""Compiled loops. They release the GIL, allocate nothing and know nothing of estimators."""

from contextlib import AbstractContextManager, nullcontext

from fewfit._utils.interpreter import helper_process
from fewfit.messages import Message

COMPILING = Message("The first run compiles fewfit for this machine. Later runs skip this.")


def is_cached() -> bool:
    """Whether an earlier run left compiled kernels on disk, so that this one need not wait for them."""
    from fewfit.kernels.compiling import has_cache
    from fewfit.kernels.training import advance

    return has_cache(advance)


def compiling_ahead(wanted: bool) -> AbstractContextManager[object]:
    """On a first run, a second process shares the compiling, which numba does on one core."""
    return helper_process("fewfit.kernels.ahead") if wanted and not is_cached() else nullcontext()
