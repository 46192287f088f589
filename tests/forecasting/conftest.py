import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def plant():
    """A simulated hourly log. The level follows the valve at once, and the feed two hours later."""
    rng = np.random.default_rng(0)
    valve, feed = rng.uniform(-1, 1, (2, 160))
    level = np.zeros(160)
    for t in range(2, 160):
        level[t] = 0.5 * level[t - 1] + valve[t] + feed[t - 2] + rng.normal(0, 0.02)
    times = pd.date_range("2024-05-01", periods=160, freq="h")
    return pd.DataFrame({"time": times, "valve": valve, "feed": feed, "level": 10 + level})
