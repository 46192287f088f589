"""Simulated tables in which only the user knows a column's role, or how the rows belong together.

Each function gives a table whose target is `y`, and the options that tell the truth about it.
"""

from itertools import product

import numpy as np
import pandas as pd
from designs import box_behnken, composite
from scipy.signal import lfilter

FACTORS = ["heat", "feed", "dwell"]


def free(rng, rows=48):
    return pd.DataFrame(rng.uniform(1, 9, (rows, 3)).round(2), columns=FACTORS)


def designed(coded):
    return pd.DataFrame((np.array(coded) * [20, 0.5, 5] + [180, 1.5, 30]).round(2), columns=FACTORS)


def factorial():
    return designed(list(product([-1, 0, 1], repeat=3)))


def response(rng, frame, noise=0.3):
    Z = ((frame[FACTORS] - frame[FACTORS].mean()) / frame[FACTORS].std()).to_numpy()
    return (20 + Z @ [1, -0.8, 0.7] + 0.3 * Z[:, 0] * Z[:, 1] + rng.normal(0, noise, len(Z))).round(3)


def plain(rng):
    return (frame := free(rng)).assign(y=response(rng, frame)), {}


def one_dominant_input(rng):
    frame = free(rng)
    return frame.assign(y=(5 * frame["heat"] + frame["feed"] / 2 + rng.normal(0, 0.3, 48)).round(2)), {}


def sorted_by_an_input(rng):
    return plain(rng)[0].sort_values("heat", ignore_index=True), {}


def composite_design(rng):
    frame = designed(composite(3))
    return frame.assign(Run=rng.permutation(20) + 1, y=response(rng, frame)), {}


def design_with_dates(rng):
    frame = designed(rng.permutation(box_behnken(3)))
    return frame.assign(Date=pd.date_range("2025-03-03", periods=15), y=response(rng, frame)), {}


def few_levels_beside_measurements(rng):
    frame = free(rng, 100).assign(width=rng.choice([200, 250, 300], 100), bars=rng.choice([2, 3, 4], 100))
    return frame.assign(y=response(rng, frame) + frame["bars"]), {}


def mixture(rng):
    frame = pd.DataFrame((100 * rng.dirichlet([3] * 3, 40)).round(1), columns=FACTORS)
    frame["dose"] = (10 ** rng.uniform(-2, 2, 40)).round(4)
    return frame.assign(y=(frame["heat"] * frame["feed"] / 900 + np.log(frame["dose"]) / 3).round(3)), {}


def results_of_a_design(rng):
    frame = factorial()
    y = response(rng, frame, noise=1)
    others = {name: (size * y + rng.normal(0, 0.3, 27)).round(2) for name, size in (("Rz", 4), ("Rq", 1.2))}
    return frame.assign(y=y, **others), {"ignore": ["Rz", "Rq"]}


def ambient_beside_a_design(rng):
    frame = factorial().assign(ambient=rng.uniform(10, 30, 27).round(1))
    return frame.assign(y=response(rng, frame) + frame["ambient"] / 3), {"measured": ["ambient"]}


def another_result(rng):
    y = response(rng, frame := free(rng), noise=0.8)
    return frame.assign(mass=(3 * y + rng.normal(0, 0.6, 48)).round(2), y=y), {"ignore": ["mass"]}


def a_function_of_the_target(rng):
    y = rng.uniform(40, 90, 48).round(2)
    return free(rng).assign(SN=(20 * np.log10(y)).round(3), y=y), {"ignore": ["SN"]}


def units_with_a_name(rng, name="Batch", label=lambda unit: unit + 101):
    unit = np.repeat(np.arange(16), 6)
    frame = free(rng, 96)
    y = response(rng, frame) + rng.normal(0, 2, 16)[unit].round(2)
    return frame.assign(**{name: list(map(label, unit))}, y=y), {"group": [name]}


def units_with_a_code(rng):
    return units_with_a_name(rng, "Coil", "K{:02}".format)


def specimens_on_the_same_days(rng):
    specimen, day = np.repeat(np.arange(12), 8), np.tile(7 * np.arange(8), 12)
    y = np.sqrt(day) + rng.normal(0, 1, 12)[specimen] + rng.normal(0, 0.1, 96)
    return pd.DataFrame({"Path": specimen + 1, "exposure": day, "y": y.round(3)}), {"group": ["Path"]}


def recipes(rng):
    recipe = np.repeat(np.arange(20), 5)
    frame = free(rng, 20).iloc[recipe].reset_index(drop=True).assign(cure=np.tile([3, 7, 14, 28, 90], 20))
    y = response(rng, frame, 0.05) + rng.normal(0, 1, 20)[recipe] + np.log(frame["cure"]) / 3
    return frame.assign(y=y.round(3)), {"group": FACTORS}


def log_without_a_time(rng):
    slow = lfilter([1], [1, -0.96], rng.normal(size=(300, 4)), axis=0).round(3)
    frame = pd.DataFrame(slow[:, :3], columns=FACTORS)
    return frame.assign(y=response(rng, frame, 0.05) + slow[:, 3] / 3), {"ordered": True}


def a_missing_value_code(rng):
    frame = plain(rng)[0]
    return frame.assign(heat=frame["heat"].mask(frame.index % 16 == 3, 999)), {"missing": {"heat": [999]}}


def a_mistyped_result(rng):
    frame = plain(rng)[0]
    frame.loc[8, "y"] = typed = round(10 * frame.loc[8, "y"], 2)
    return frame, {"typo": {"y": [typed]}}


def a_mistyped_input(rng):
    frame = plain(rng)[0]
    frame.loc[8, "heat"] = typed = round(10 * frame.loc[8, "heat"], 1)
    return frame, {"typo": {"heat": [typed]}}


def a_level_that_looks_like_a_code(rng):
    frame = free(rng).assign(block=np.tile([512, 1024, 4096, 32768], 12))
    return frame.assign(y=response(rng, frame) + np.log2(frame["block"])), {"missing": {"block": []}}


PLAIN = [plain, one_dominant_input, sorted_by_an_input, composite_design, design_with_dates]
PLAIN += [few_levels_beside_measurements, mixture]
DOUBTFUL = [results_of_a_design, ambient_beside_a_design, another_result, a_function_of_the_target]
DOUBTFUL += [units_with_a_name, units_with_a_code, specimens_on_the_same_days, recipes, log_without_a_time]
DOUBTFUL += [a_missing_value_code, a_level_that_looks_like_a_code, a_mistyped_result, a_mistyped_input]
