"""Do intervals hold for each kind of row? On simulated tables, through the public interface.

python benchmarks/by_row.py [--tables 30] [--rows 50] [--model auto] [--seed 0] [--constants]

For each kind of noise: the share of new rows held in each fifth of the true range, and the width there over
the true width. Then the same for the setting that `optimize` returns, and for `solve_for`.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import NamedTuple

import constants
import numpy as np
import pandas as pd
from scipy.special import ndtr

import fewfit

Z90 = 1.645
NEW_ROWS = 400
VARIATIONS = {
    "study.pilot._CLEAR_EVIDENCE": [3.0, 1e9],
    "study.bases._WIDTHS": [()],
    "models.uncertainty.scale._LEAN": [0.0, 1e9],
}


class Kind(NamedTuple):
    truth: Callable  # of a and b, on the scale on which the noise is normal. It rises with a.
    noise: float
    log: bool = False
    censored: int = 0  # the side on which a quarter of the rows are only a limit
    noisy_rig: float = 1.0  # times the noise, in a fifth of the rows

    def unscaled(self, t):
        return np.exp(t) if self.log else t

    def scaled(self, y):
        return np.log(np.maximum(y, 1e-300)) if self.log else y


KINDS = {
    "constant": Kind(lambda a, b: 12 + 70 * a + 15 * np.sin(3 * b), 2.0),
    "constant, either sign": Kind(lambda a, b: 8 * a + 3 * a**2 - 6 * b, 0.5),
    "relative": Kind(lambda a, b: np.log(8 + 70 * a + 15 * np.sin(3 * b)), 0.08, log=True),
    "relative, decades": Kind(lambda a, b: 7 * a + 1.5 * np.sin(3 * b), 0.2, log=True),
    "a noisy rig": Kind(lambda a, b: 40 + 30 * a - 10 * b, 0.5, noisy_rig=8.0),
    "run-outs": Kind(lambda a, b: 9 + 6 * a - b, 0.35, log=True, censored=1),
    "detection limit": Kind(lambda a, b: -5 + 4 * a + b**2, 0.2, log=True, censored=-1),
    "saturated": Kind(lambda a, b: 20 + 30 * a + 10 * b, 1.5, censored=1),
}


def draw(kind, rows, rng):
    """The inputs, and each row's true mean, noise and result on the kind's scale."""
    frame = pd.DataFrame({"a": rng.random(rows), "b": rng.random(rows)})
    noise = np.full(rows, kind.noise)
    if kind.noisy_rig != 1:
        frame["rig"] = np.where(rng.permutation(rows) < rows / 5, "old", "new")
        noise[frame["rig"] == "old"] *= kind.noisy_rig
    mean = kind.truth(frame["a"], frame["b"]).to_numpy()
    return frame, mean, noise, mean + noise * rng.normal(size=rows)


def written(kind, y):
    if not kind.censored:
        return y
    limit, sign = np.quantile(y, 0.5 + 0.25 * kind.censored), " ><"[kind.censored]
    return [f"{sign}{limit:.6g}" if (value - limit) * kind.censored > 0 else f"{value:.6g}" for value in y]


def judged(kind, found, mean, noise):
    """The chance that each interval holds a new result, and its width over the true one."""
    lower, upper = found["lower"].to_numpy(), found["upper"].to_numpy()
    held = ndtr((kind.scaled(upper) - mean) / noise) - ndtr((kind.scaled(lower) - mean) / noise)
    return held, (upper - lower) / (kind.unscaled(mean + Z90 * noise) - kind.unscaled(mean - Z90 * noise))


def one_table(kind, options, rng):
    """Rows of: what is judged, the share held, and the width over the true width."""
    frame, _, _, t = draw(kind, options.rows, rng)
    table = frame.assign(y=written(kind, kind.unscaled(t)))
    model = fewfit.compare(table, "y", settable=list(frame), models=options.model, effort="quick").model
    new, mean, noise, t = draw(kind, NEW_ROWS, rng)
    held, width = judged(kind, model.predict(new), mean, noise)
    parts = new["rig"] if "rig" in new else pd.qcut(mean, 5, [f"fifth {at}" for at in range(1, 6)])
    yield from zip(parts, held, width, strict=True)
    if kind.censored or "rig" in new:
        return
    for goal in ("maximize", "minimize"):
        best = fewfit.optimize(model, **{goal: True}).settings[:1]
        (held,), (width,) = judged(kind, best, kind.truth(best["a"], best["b"]).to_numpy(), kind.noise)
        yield goal, held, width
    a, b = new["a"][:60], new["b"][:60]
    solved = model.predict(pd.DataFrame({"b": b, "y": kind.unscaled(t[:60])}), solve_for="a")
    true_width = 2 * Z90 * kind.noise * 1e-6 / (kind.truth(a + 1e-6, b) - kind.truth(a, b))
    width = (solved["upper"].clip(upper=1) - solved["lower"].clip(lower=0)) / true_width
    held = (solved["lower"] <= a) & (a <= solved["upper"])
    yield from zip([f"solved {at + 1}" for at in (5 * a).astype(int)], held, width, strict=True)


def measure(options):
    rows = [
        (name, *row)
        for at, (name, kind) in enumerate(KINDS.items())
        for table in range(options.tables)
        for row in one_table(kind, options, np.random.default_rng([options.seed, at, table]))
    ]
    found = pd.DataFrame(rows, columns=["noise", "rows", "held", "width"])
    return found.astype({"held": float}).groupby(["noise", "rows"]).mean()


def extremes(found):
    return {"least held": found["held"].min(), "widest": found["width"].max(), "width": found["width"].mean()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=int, default=30, help="of each kind")
    parser.add_argument("--rows", type=int, default=50)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    constants.add_option(parser)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.constants is not None:
        constants.vary(lambda: extremes(measure(options)), VARIATIONS, options.constants)
        return
    found = measure(options)
    for column in found:
        print(f"\n{column}\n{found[column].unstack(0).round(2).to_string(na_rep='')}")


if __name__ == "__main__":
    main()
