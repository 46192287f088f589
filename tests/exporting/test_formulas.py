"""An exported formula gives what the model gives, and nothing where the formula is undefined."""

import numpy as np
import pytest
from exported import run_exported

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["levels", "functions", "left side", "corrected", "found"])
def test_each_kind_of_formula_agrees(laws, name, to, tmp_path):
    model = laws[name]
    seen = model.response.observed.X
    factors = np.where([not column.categories for column in model.schema.inputs], [[1], [3], [-1]], 1)
    X = np.vstack([seen * each for each in factors])
    expected, got = model.predictor.predict(X), run_exported(model, to, X, tmp_path)
    assert np.isnan(expected.prediction).sum() == (0 if name == "found" else len(seen))
    assert list(got.in_range) == list(expected.in_range)
    np.testing.assert_allclose(got[:3], expected[:3], 1e-7)
