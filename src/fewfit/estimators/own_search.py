"""A search of the user's own, held to the same box and the same budget as ours."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import function_name
from fewfit.messages import InputError
from fewfit.runtime import checkpoint

OwnSearch = Callable[["Objective", Array, Array], object]


class _Stop(BaseException):
    """Ends the user's function. It is no Exception, so that an `except Exception` there lets it pass."""


class Objective:
    """Scores starting weights: it trains a network from each set, and gives its inner validation RMSE.

    Call it with an array of points × weights for an array of scores, or with one point for a number. Lower is
    better. A point outside the box is scored at the nearest point inside.

    Attributes
    ----------
    budget, left : int
        The number of points that may be scored in all, and from now on. To ask for more ends the search.
    population : int
        The size of population that the built-in searches use.
    rng : numpy.random.Generator
        Draw from this, and the fit's seed repeats the search.
    """

    def __init__(
        self,
        score: Callable[[Array], Array],
        size: int,
        budget: int,
        population: int,
        rng: np.random.Generator,
    ) -> None:
        self.population, self.rng = population, rng
        self._score, self._size, self._budget = score, size, budget
        self._scores: list[float] = []
        self._outside = 0
        self._error: Exception | None = None

    @property
    def budget(self) -> int:
        return self._budget

    @property
    def left(self) -> int:
        return self._budget - len(self._scores)

    def __call__(self, points: ArrayLike) -> Any:
        if self._error or not self.left:
            raise _Stop
        try:
            checkpoint()
            asked = self._checked(points)
            allowed = asked[: self.left]
            found = self._score(allowed.clip(-1, 1)) if len(allowed) else np.empty(0)
        except Exception as error:  # kept for later, as the user's code might swallow it
            self._error = error
            raise _Stop from None
        self._scores += found.tolist()
        self._outside += int((np.abs(allowed) > 1).any(axis=1).sum())
        if len(allowed) < len(asked):
            raise _Stop
        return found if np.ndim(points) == 2 else float(found[0])

    def _checked(self, points: ArrayLike) -> Array:
        try:
            given = np.array(points, float, order="C", ndmin=2)
        except (TypeError, ValueError):
            raise InputError("The search must give the objective an array of numbers.") from None
        if given.ndim != 2 or given.shape[1] != self._size:
            raise InputError(
                "The search gave the objective an array of shape {shape}. It takes a row of {size} numbers "
                "for each point.",
                shape=str(np.shape(points)),
                size=self._size,
            )
        if not np.isfinite(given).all():
            raise InputError(
                "The search gave the objective NaN or infinity, after {count} points. Look for a division by "
                "zero in it.",
                count=len(self._scores),
            )
        return given


def run_own_search(search: OwnSearch, objective: Objective) -> tuple[list[float], int]:
    """Return every score in turn, and the number of points that lay outside the box."""
    box, name = np.ones(objective._size), function_name(search)
    try:
        with suppress(_Stop):
            search(objective, -box, box)
    except Exception as error:
        # A study reports only the message, so that says where to look.
        frames = traceback.extract_tb(error.__traceback__)[1:2]
        places = "".join(f" ({Path(at.filename).name}:{at.lineno})" for at in frames)
        reason = f"{type(error).__name__}: {error}{places}"
        raise objective._error or InputError(
            "The search {name}(objective, lower, upper) failed. {reason}", name=name, reason=reason
        ) from error
    if objective._error:
        raise objective._error
    if not objective._scores:
        raise InputError("The search “{name}” scored no point. It must call the objective.", name=name)
    return objective._scores, objective._outside
