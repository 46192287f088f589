"""Run an exported file where its users would: a bare interpreter, Octave, gcc or onnxruntime."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from fewfit.exporting.formats import FORMATS
from fewfit.exporting.writing import export
from fewfit.models.predictor import Prediction

GCC = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow"]

NUMPY_ONLY = """
import sys
sys.modules.update(dict.fromkeys(["fewfit", "scipy", "pandas", "sklearn", "numba"]))
import numpy as np
"""

_PYTHON = """
from exported_model import predict
np.column_stack(predict(np.fromfile("X.bin").reshape(-1, {columns}))).tofile("outputs.bin")
"""

_OCTAVE = """
X = fread(fopen('X.bin'), [{columns}, Inf], 'double').';
warning('error', 'Octave:language-extension');
nargin('exported_model');  % parses the file, and fails on syntax that MATLAB lacks
warning('off', 'Octave:language-extension');
[prediction, low, high, in_range] = exported_model(X);
out = fopen('outputs.bin', 'w'); fwrite(out, [prediction, low, high, in_range].', 'double'); fclose(out);
"""

_C = """
#include <stdio.h>
#include "exported_model.c"
static double X[{cells}], P[{count} * {width}], L[{count} * {width}], U[{count} * {width}];
static int R[{count}];
int main(void) {{
    FILE *in = fopen("X.bin", "rb"), *out = fopen("outputs.bin", "wb");
    if (fread(X, sizeof X, 1, in) != 1) return 1;
    predict({rows}X, P, L, U, R);
    for (int i = 0; i < {count}; i++) {{
        double *figures[3] = {{P, L, U}}, flag = R[i];
        for (int j = 0; j < 3; j++) fwrite(figures[j] + i * {width}, sizeof flag, {width}, out);
        fwrite(&flag, sizeof flag, 1, out);
    }}
    return fclose(in) || fclose(out);
}}
"""


def tool(name):
    if not shutil.which(name) and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    return name


def execute(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def python(folder, code):
    return execute(folder, sys.executable, "-B", "-W", "error", "-c", NUMPY_ONLY + code)


def octave(folder, code):
    return execute(folder, tool("octave-cli"), "--norc", "--no-history", "--quiet", "--eval", code)


def c(folder, code, stack=8192):
    (folder / "main.c").write_text(code, encoding="utf-8")
    execute(folder, tool("gcc"), *GCC, f"-Wstack-usage={stack}", "main.c", "-o", "main", "-lm")
    return execute(folder, folder / "main")


def session(path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def run_exported(model, to, X, folder, level=0.9):
    path = folder / f"exported_model{FORMATS[to].suffix}"
    export(model, path, to=to, level=level)
    X, width = np.ascontiguousarray(X, float), len(model.schema.targets)
    if to == "onnx":
        return Prediction(*session(path).run(None, {"X": X}))
    X.tofile(folder / "X.bin")
    if to == "python":
        python(folder, _PYTHON.format(columns=X.shape[1]))
    elif to == "matlab":
        octave(folder, _OCTAVE.format(columns=X.shape[1]))
    else:
        horizon = len(getattr(model, "steps", ()))
        code = _C.format(
            width=width, cells=X.size, count=horizon or len(X), rows="" if horizon else f"{len(X)}, "
        )
        c(folder, code, 8192 + 100 * X.size * bool(horizon))  # a window is copied while its blanks are filled
    outputs = np.fromfile(folder / "outputs.bin").reshape(-1, 3 * width + 1)
    figures = np.hsplit(outputs[:, :-1], 3) if width > 1 else outputs.T[:3]
    return Prediction(*figures, outputs[:, -1] == 1)


def probes(model, rows=60):
    """Training rows, rows near them, rows from a little to very far outside, and rows with gaps."""
    rng = np.random.default_rng(0)
    seen = rng.choice(model.response.observed.X, rows)
    numeric = np.array([not column.categories for column in model.schema.inputs])
    steps = rng.normal(size=seen.shape) * (model.predictor.ranges.high - model.predictor.ranges.low) * numeric
    far = seen + steps * np.geomspace(0.1, 1e9, rows)[:, None]
    gappy = np.where(rng.random(seen.shape) < 0.2, np.nan, seen)
    gappy[::4, ~numeric] = -1
    return np.vstack([seen, seen + 0.05 * steps, far, gappy])


def disagreement(got, expected, spread):
    """The largest difference in a prediction or a bound, over the target's spread or a far larger value."""
    assert list(got.in_range) == list(expected.in_range)
    figures = np.array(expected[:3])
    return (np.abs(np.array(got[:3]) - figures) / np.maximum(spread, 1e-3 * np.abs(figures))).max()


def with_predictor(model, **changes):
    return replace(model, responses=(replace(model.response, predictor=replace(model.predictor, **changes)),))
