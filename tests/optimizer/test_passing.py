"""A search that pushes toward the edge of what passes, among inputs that do not matter."""

import numpy as np
import pandas as pd
from scipy.special import expit

import fewfit


def test_the_stated_chance_of_a_pass_is_not_won_by_idle_inputs(few_trees):
    truths = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.random((60, 6)), columns=list("abcdef"))
        frame["result"] = np.where(rng.random(60) < expit(30 * (0.65 - frame["a"])), "pass", "fail")
        model = fewfit.compare(frame, "result", models="ridge", folds=2, independent=True).model
        best = fewfit.optimize(model, maximize="a", require="result = pass").settings.iloc[0]
        truths.append(expit(30 * (0.65 - best["a"])))
    assert np.mean(truths) > 0.85


def test_the_window_of_a_part_of_a_mixture_keeps_to_its_steps():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(100 * rng.dirichlet([4, 4, 4], 50), columns=list("abc"))
    model = fewfit.compare(frame.assign(y=frame["b"] + rng.normal(0, 1, 50)), models="quadratic").model
    window = fewfit.optimize(model, require="y >= 40", ranges={"a": (None, None, 5)}).window
    assert (window.set_index("input").loc["a", ["low", "high"]] % 5 == 0).all()
