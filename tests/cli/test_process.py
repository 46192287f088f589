"""The command as a process: its imports, signals and pipes."""

import io
import os
import signal
import subprocess
import sys

import pytest

from fewfit.cli import main

# A worker that reaches no checkpoint, in a thread that a normal exit would wait for, as when numba compiles.
STUCK = """
import sys, threading
from fewfit.cli import main
from fewfit.estimators.ridge import RidgeRegressor
from fewfit._utils.threads import thread_map

def stuck(item):
    print("stuck", flush=True)
    threading.Event().wait()

RidgeRegressor._fit = lambda *arguments: thread_map(stuck, [1, 2], threads=2)
main(sys.argv[1:])
"""


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "fewfit", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "scipy", "numba", "sklearn", "matplotlib"}


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_ends_with_130_and_leaves_the_folder_as_it_was(trials, tmp_path):
    trials.to_csv(tmp_path / "trials.csv", index=False)
    command = [sys.executable, "-c", STUCK, "fit", "trials.csv", "--models", "ridge", "--jobs", "1"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs inherit SIG_IGN
    ) as process:
        try:
            assert process.stdout.readline().startswith(b"stuck")
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert errors.endswith(b"Interrupted.\n")
    assert b"Traceback" not in errors
    assert [path.name for path in tmp_path.iterdir()] == ["trials.csv"]


def test_a_file_that_ends_early_is_no_interruption(run, monkeypatch):
    def compare(*data, **options):
        raise EOFError("Ran out of input")

    monkeypatch.setattr("fewfit.compare", compare)
    with pytest.raises(EOFError, match="Ran out of input"):
        run("fit", "trials.csv")


def test_a_pipe_that_is_not_utf_8_does_not_stop_the_output(trials, tmp_path, monkeypatch):
    trials.rename(columns={"heat": "温度"}).to_csv(tmp_path / "trials.csv", index=False)
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    with pytest.raises(SystemExit, match="0"):
        main(["inspect", str(tmp_path / "trials.csv"), "--lang", "zh"])
    assert b"strength" in pipe.buffer.getvalue()
    assert rb"\u6e29\u5ea6" in pipe.buffer.getvalue()
