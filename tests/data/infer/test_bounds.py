"""The natural bounds of a response."""

import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset

from fewfit.data.structure import UNBOUNDED

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("outlet", np.linspace(0.4, 19, 40), UNBOUNDED),
        ("outlet", np.r_[0, np.linspace(0.4, 19, 39)], UNBOUNDED),
        ("outlet_C", np.linspace(0, 19, 40).round() // 2, UNBOUNDED),
        ("outlet (°C)", np.geomspace(0.01, 19, 40), UNBOUNDED),
        ("defects", np.arange(40) // 4, (0, np.inf)),
        ("wear", np.geomspace(0.01, 19, 40), (0, np.inf)),
        ("lead (mg/L)", np.linspace(3, 19, 40), (0, np.inf)),
        ("yield (%)", np.linspace(40, 93, 40), (0, 100)),
        ("yield", [f"{share}%" for share in range(50, 90)], (0, 1)),
        ("strain_pct", np.linspace(40, 300, 40), UNBOUNDED),
        ("purity", np.linspace(80, 99.5, 40), UNBOUNDED),
        ("purity", np.linspace(80, 104, 40).clip(max=100), (-np.inf, 100)),
    ],
)
def test_a_bound_needs_values_on_it_or_a_unit(name, values, expected):
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(40), name: values})
    assert make_dataset(frame).bounds == expected
    assert make_dataset(frame, bounds={name: (None, None)}).bounds == UNBOUNDED
