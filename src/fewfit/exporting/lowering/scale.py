"""A response's scale, as steps of a program. This mirrors models/uncertainty/scale.py."""

import numpy as np

from fewfit.exporting.program import Function, Value, apply, clip, exp
from fewfit.models.uncertainty.scale import MOST_LOG, MOST_LOG_ODDS, Scale


def on_scale(f: Function, scale: Scale, y: Value) -> Value:
    """y must be a prediction, which never lies under the scale's floor."""
    if scale.is_plain:
        return y
    ratio = y / (1 - y) if scale.odds else y / scale.knee
    return f.let("centre", (ratio**scale.power - 1) / scale.power if scale.power else apply("log", ratio))


def restored(scale: Scale, t: Value) -> Value:
    if scale.is_plain:
        return t
    if scale.odds:
        return apply("divide", 1, 1 + exp(-1 * clip(t, -MOST_LOG_ODDS, MOST_LOG_ODDS)))
    if scale.power:
        t = apply("minimum", t, 0) + apply("log1p", scale.power * clip(t, 0, np.inf)) / scale.power
    return scale.knee * exp(clip(t, -MOST_LOG, MOST_LOG))
