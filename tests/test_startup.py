import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numba
import pytest

from fewfit import BPRegressor
from fewfit.kernels import caching, compiling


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


def test_a_model_is_loaded_without_the_detectors_or_the_trainers():
    code = "import fewfit, sys; fewfit.load; print(*sys.modules)"
    assert not {"fewfit.data.preparation", "numba", "sklearn", "matplotlib"} & set(python(code).split())


def test_a_kernel_runs_when_there_is_nowhere_to_cache_it():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # with no source file, numba finds no cache folder
    double = compiling.entry_point(namespace["double"])
    assert not caching.has_cache(double)
    assert double(4) == 8


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Make a kernel as a new process would, and call it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (source := tmp_path / "doubling.py").write_text("def double(x): return 2 * x")

    def start():
        namespace = {"__name__": "builtins"}
        exec(compile(source.read_text(), source, "exec"), namespace)
        double = compiling.entry_point(namespace["double"])
        assert double(4) == 8
        return double.stats

    return start


def blanked(content):
    """A pickle survives this, and the machine code in it does not."""
    return content[: len(content) // 8] + bytes(64) + content[len(content) // 8 + 64 :]


@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: content[:-40], blanked])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_a_miss_and_is_then_mended(start, suffix, damage):
    (path,) = Path(start().cache_path).glob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert not start().cache_hits
    assert start().cache_hits


def test_a_cache_that_cannot_be_saved_costs_only_time(start):
    (path,) = Path(start().cache_path).glob("*.nbi")
    path.unlink()
    path.mkdir()
    assert not start().cache_hits


def test_a_folder_that_cannot_be_written_is_passed_over_without_tempfile(start, tmp_path, monkeypatch):
    """On Windows, `tempfile` would retry there for hours."""
    refused, touch = tmp_path / "refused", Path.touch

    def touch_elsewhere(path, **how):
        if refused in path.parents:
            raise PermissionError
        touch(path, **how)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(refused))
    monkeypatch.setattr(Path, "touch", touch_elsewhere)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **where: pytest.fail("tempfile was used"))
    assert start().cache_path == str(tmp_path / "__pycache__")
    assert start().cache_hits
