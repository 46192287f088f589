"""The decorators that compile kernels."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from numba import njit, types
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from fewfit._utils.stopwatch import change_pauses
from fewfit.kernels.caching import cached

# No "nnan" or "ninf": a diverged network must still be noticed. No runtime: nothing is allocated, and
# reference counting would cost more than the small loops themselves.
_compile: Any = partial(
    njit, fastmath={"contract", "reassoc"}, error_model="numpy", no_cfunc_wrapper=True, _nrt=False
)


class _Compiling(event.Listener):
    def on_start(self, _event: event.Event) -> None:
        change_pauses(1)

    def on_end(self, _event: event.Event) -> None:
        change_pauses(-1)


event.register("numba:compiler_lock", _Compiling())


class _LinkedOnly(JITCodeLibrary):
    """Code that is optimised and turned into machine code only within the entry points that link it.

    numba would do both again at every level of calls, which doubles the time to compile.
    """

    # Only a call from Python needs an environment, or the function's address.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _ForLinking(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that only other kernels call."""
    compiled = _compile(function, no_cpython_wrapper=True, pipeline_class=_ForLinking)
    # Left alone, numba compiles it again for each constant that it is called with.
    typed = compiled.get_call_template
    compiled.get_call_template = lambda kinds, keywords: typed(tuple(map(types.unliteral, kinds)), keywords)
    return compiled


def entry_point(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep it on disk if there is anywhere to write."""
    return cached(_compile(function, nogil=True))
