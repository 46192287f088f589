"""A slider of one part of a mixture, with no browser."""

import numpy as np
import pytest

from fewfit.app.state.mixtures import Blend


@pytest.mark.parametrize("seed", range(20))
def test_the_total_holds_wherever_a_part_is_moved(seed):
    rng = np.random.default_rng(seed)
    rows = 100 * rng.dirichlet(np.full(5, 2), 30)
    low, high, setting = rows.min(axis=0), rows.max(axis=0), rows[0].copy()
    setting[0] = rng.uniform(low[0], high[0])
    blend = Blend(100, held=[0, 1], free=[2, 3, 4], low=low[2:], high=high[2:])
    moved = blend.rounded(blend.moved(setting, 0))
    assert moved.sum() == pytest.approx(100, abs=1e-9) and moved[1] == setting[1]
    assert (moved[2:] > low[2:] - 0.02).all() and (moved[2:] < high[2:] + 0.02).all()


def test_an_absent_part_grows_only_once_the_others_are_full():
    blend = Blend(1, held=[0], free=[1, 2], low=np.zeros(2), high=np.array([0.6, 1]))
    np.testing.assert_allclose(blend.rounded(blend.moved(np.array([0.45, 0.5, 0]), 0)), [0.45, 0.55, 0])
    np.testing.assert_allclose(blend.rounded(blend.moved(np.array([0.1, 0.5, 0]), 0)), [0.1, 0.6, 0.3])
