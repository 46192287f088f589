"""One event on new rows: did it happen about as often as the model said?

The rows where it was likely and the others are counted apart, or an edge that had moved would go unseen.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import bdtr

from fewfit._utils.arrays import Array, Flags
from fewfit.messages import Message
from fewfit.monitoring.performance import Performance

_GAP_MATTERS, _SIGNIFICANCE = 0.1, 0.005  # choices: a difference of shares, and the level of each test


@dataclass(frozen=True, eq=False)
class EventPerformance(Performance):
    trials: Array

    @property
    def telling_rows(self) -> int:
        return int(self.trials.sum())

    @property
    def outlier(self) -> None:
        return None

    def _share(self, values: Array, rows: Flags | slice = slice(None)) -> float:
        return float(np.average(values[rows], weights=self.trials[rows]))

    @property
    def fault(self) -> Message | None:
        chances, lower, upper, _in_range = self.predicted
        # Counts may scatter more than independent trials would, as they did in training.
        worth = np.maximum(self.trials / max(self.predictor.rmse**2, 1), 1)
        for rows in (each for each in (chances >= 0.5, chances < 0.5) if each.any()):
            seen, said, count = (
                self._share(self.actual, rows),
                self._share(chances, rows),
                round(worth[rows].sum()),
            )
            # The model's own chance is uncertain too, so it is taken halfway to its interval's end.
            nearer = (said + self._share(lower if seen < said else upper, rows)) / 2
            rare, chance = (seen, nearer) if seen < said else (1 - seen, 1 - nearer)
            if abs(seen - said) > _GAP_MATTERS and bdtr(round(rare * count), count, chance) < _SIGNIFICANCE:
                return Message(
                    "where “{name}” had a chance of about {said:.0%}, it happened {seen:.0%} of the time",
                    name=self.name,
                    said=said,
                    seen=seen,
                )
        return None

    def figures(self) -> dict[str, Any]:
        return {
            "holds": not self.fault,
            "rows": len(self.rows),
            "share": self._share(self.actual),
            "expected_share": self._share(self.predicted.prediction),
            "in_range": float(self.predicted.in_range.mean()),
        }
