"""A simulated example: the yield of a batch reactor. No row of it was measured.

A reactant A becomes the product B, which decays further to waste: A → B → C, both steps first order. Heat
speeds both, but the second more, so yield peaks at a middling temperature and time.
"""

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array

TARGET = "simulated_yield_pct"

_GAS_CONSTANT = 8.314e-3  # kJ / (mol·K)
_REFERENCE_KELVIN = 363.15
_SOLVENT_SPEEDS = {"ethanol": 1.0, "toluene": 0.7, "water": 1.25}
_NOISE = 1.5  # points of yield


def true_yield(settings: pd.DataFrame) -> Array:
    """The yield in percent, without noise."""
    kelvin = settings["temperature_C"] + 273.15
    warmth = (1 / _REFERENCE_KELVIN - 1 / kelvin) / _GAS_CONSTANT
    catalyst = settings["catalyst_pct"] / (0.8 + settings["catalyst_pct"])  # its surface saturates
    mixing = 1 - np.exp(-settings["stirring_rpm"] / 200)
    acidity = np.exp(-(((settings["pH"] - 6.4) / 2.4) ** 2))
    solvent = settings["solvent"].map(_SOLVENT_SPEEDS)
    forming = 0.085 * np.exp(45 * warmth) * catalyst * mixing * acidity * solvent  # per minute
    decaying = 0.005 * np.exp(85 * warmth)
    minutes = settings["time_min"]
    share = forming / (decaying - forming) * (np.exp(-forming * minutes) - np.exp(-decaying * minutes))
    return 100 * share.to_numpy()


def simulate(rows: int = 150, seed: int = 0) -> pd.DataFrame:
    """Batches at random settings, with noise on their yield."""
    rng = np.random.default_rng(seed)
    batches = pd.DataFrame(
        {
            "temperature_C": rng.uniform(65, 110, rows).round(1),
            "time_min": rng.integers(20, 121, rows),
            "catalyst_pct": rng.uniform(0.5, 3, rows).round(2),
            "pH": rng.uniform(4.5, 8.5, rows).round(1),
            "stirring_rpm": rng.integers(20, 81, rows) * 10,
            "solvent": rng.choice(list(_SOLVENT_SPEEDS), rows),
        }
    )
    batches[TARGET] = (true_yield(batches) + rng.normal(0, _NOISE, rows)).clip(0.1).round(1)
    return batches


def new_rows() -> pd.DataFrame:
    """Settings to predict. The last is far hotter than any simulated batch, so it is out of range."""
    return pd.DataFrame(
        {
            "temperature_C": [85.0, 75.0, 100.0, 90.0, 140.0],
            "time_min": [70, 90, 40, 60, 60],
            "catalyst_pct": [2.2, 1.5, 1.0, 2.5, 2.0],
            "pH": [6.4, 7.0, 5.5, 7.5, 6.5],
            "stirring_rpm": [600, 450, 500, 400, 500],
            "solvent": ["water", "ethanol", "toluene", "ethanol", "water"],
        }
    )
