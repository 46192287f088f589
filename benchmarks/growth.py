"""Time whole `fewfit fit` commands on simulated tables of growing size. Run it on an idle Unix machine.

python benchmarks/growth.py [--also FILE.csv] [--only "300 x 8,60 x 401"]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

# Rows, inputs and options. The first is what the others are measured against.
CASES = {
    "300 x 8": (300, 8),
    "quick": (300, 8, "--effort", "quick"),
    "one job": (300, 8, "--jobs", "1"),
    "one CPU": (300, 8),
    "3000 x 8": (3000, 8),
    "60 x 401": (60, 401),
    "100000 x 8": (100_000, 8),
}


def simulate(rows: int, inputs: int, path: Path) -> Path:
    """Friedman's test function of five of eight factors. A wide table is a noisy mixture of the factors."""
    rng = np.random.default_rng(0)
    x = rng.random((8, rows))
    y = (
        10 * np.sin(np.pi * x[0] * x[1])
        + 20 * (x[2] - 0.5) ** 2
        + 10 * x[3]
        + 5 * x[4]
        + rng.normal(size=rows)
    )
    X = x.T if inputs == 8 else x.T @ rng.random((8, inputs)) + 0.01 * rng.normal(size=(rows, inputs))
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(path, index=False, float_format="%.5f")
    return path


def measure(data: Path, out: Path, *options: str, one_cpu: bool = False) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    command = [sys.executable, "-m", "fewfit", "fit", data, "--out", out, *options]
    pinned = ["taskset", "--cpu-list", "0"] * one_cpu
    began = time.perf_counter()
    with subprocess.Popen(
        [*pinned, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--also", type=Path, help="a real table to time as well")
    parser.add_argument("--only", default=",".join(CASES))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch) / "simulated.csv", Path(scratch) / "out"
        measure(simulate(40, 8, data), out, "--effort", "quick")  # so that no case pays for compiling
        first = None
        for name in [*options.only.split(","), *filter(None, [options.also])]:
            if name in CASES:
                rows, inputs, *flags = CASES[name]
                seconds, megabytes = measure(
                    simulate(rows, inputs, data), out, *flags, one_cpu=name == "one CPU"
                )
            else:
                seconds, megabytes = measure(name, out)
            first = first or seconds
            print(
                f"{Path(name).name:16} {seconds:6.1f} s {seconds / first:6.2f} times {megabytes:6.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
