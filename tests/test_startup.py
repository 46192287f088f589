import os
import subprocess
import sys

from fewfit import BPRegressor
from fewfit.kernels import compiling


def python(code, **variables):
    return subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | variables, text=True
    ).strip()


def test_a_second_process_loads_the_kernels_without_compiling():
    BPRegressor().fit([[0.0], [1.0], [2.0]], [0, 1, 2])
    code = (
        "import fewfit, fewfit.kernels.training as t; cached = fewfit.kernels.is_cached();"
        "fewfit.BPRegressor().fit([[0.0], [1.0], [2.0]], [0, 1, 2]);"
        "print(cached, len(t.advance.stats.cache_hits), len(t.advance.stats.cache_misses))"
    )
    assert python(code) == "True 1 0"


def test_a_kernel_runs_when_there_is_nowhere_to_cache_it():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # with no source file, numba finds no cache folder
    double = compiling.entry_point(namespace["double"])
    assert not compiling.has_cache(double)
    assert double(4) == 8
