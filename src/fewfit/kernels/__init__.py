"""Compiled loops. They release the GIL, allocate nothing and know nothing of estimators."""

from fewfit.messages import Message

COMPILING = Message("The first run compiles fewfit for this machine. Later runs skip this.")


def is_cached() -> bool:
    """Say whether an earlier run left compiled kernels on disk, so that this one need not wait for them."""
    from fewfit.kernels.caching import has_cache
    from fewfit.kernels.training import advance

    return has_cache(advance)
