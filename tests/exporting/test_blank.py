"""An export reads an empty cell as the number that it stands for, and a missing-value code as missing."""

import numpy as np
import pandas as pd
from exported import disagreement, run_exported


def test_an_empty_cell_is_read_as_the_model_reads_it(recipe, to, tmp_path):
    X = np.array([[175, np.nan], [175, 0], [175, -9999], [np.nan, 6]])
    expected = recipe.predictor.predict(
        recipe.schema.values(pd.DataFrame(X, columns=recipe.schema.names)), 0.9
    )
    got = run_exported(recipe, to, X, tmp_path)
    assert got.prediction[0] == got.prediction[1] and got.in_range.tolist() == [True, True, False, False]
    assert disagreement(got, expected, 1) < 1e-9
