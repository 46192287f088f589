"""What the estimators share: checking, seeding, splitting and predicting."""

from dataclasses import fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.threads import serial_math, thread_count, using_threads
from fewfit.data import Splitter, Structure
from fewfit.data.infer.arrays import infer_structure
from fewfit.estimators.column_order import in_table_order, order_by_values
from fewfit.estimators.description import Description, Names
from fewfit.estimators.equation import equation_of
from fewfit.estimators.rows import Rows
from fewfit.messages import InputError, Message
from fewfit.models import Network

Seed = int | np.random.RandomState | None
History = dict[str, Any]


class NetworkRegressor(RegressorMixin, BaseEstimator):
    """A regressor whose `fit` ends in `network_`, with the course of its training in `history_`."""

    __dataclass_fields__: ClassVar[dict[str, Any]]  # each subclass is a dataclass of its parameters
    ordered: bool
    random_state: Seed

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, structure: Structure | None = None
    ) -> Self:
        """Fit on raw units. Inner splits keep each group on one side or, without groups, identical rows.

        `compare` gives the `structure` of the whole table. Without it, one is inferred from X and y.
        """
        self.check_params()
        inputs, target = validate_data(self, X, y, dtype=np.float64, order="C", y_numeric=True)
        check_consistent_length(target, groups)
        target = target.astype(np.float64)
        is_checked = structure is not None
        structure = structure or infer_structure(inputs, target[:, None], self.ordered)
        self._order = order = self._column_order(inputs)
        splitter = Splitter.of(inputs, groups, self.ordered)
        rows = Rows(
            inputs.take(order, axis=1),
            target,
            splitter,
            structure.encoded(order),
            is_checked,
            groups is not None,
        )
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        with serial_math(), using_threads(self._threads()):
            network, self.history_ = self._fit(rows, rng)
        self.network_ = in_table_order(network, order)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Predict the target for each row of X, in raw units."""
        check_is_fitted(self)
        with using_threads(getattr(self, "n_jobs", 1)):
            return self.network_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    def describe(self, names: Names) -> Description:
        """Return the fit's method, size and equation, for a report."""
        check_is_fitted(self)
        return replace(
            self._describe(names.model), equation=equation_of(self.network_, names.inputs, names.target)
        )

    def check_params(self) -> None:
        """Raise InputError if a parameter has a value that `fit` cannot use."""
        for each in fields(self):
            rule, value = each.metadata, getattr(self, each.name)
            if rule and not rule["allows"](value):
                details = {"name": each.name, "allowed": rule["wording"], "value": repr(value)}
                raise InputError("{name} must be {allowed}, not {value}.", **details)

    def idle_params(self) -> list[str]:
        """Return the parameters that have no effect, given the values of the others."""
        return []

    def _describe(self, name: str) -> Description:
        return Description(Message("{name} was fitted with its own settings.", name=name))

    def _column_order(self, X: Array) -> Indices:
        return order_by_values(X)

    def _threads(self) -> int:
        return thread_count(getattr(self, "n_jobs", 1))

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        raise NotImplementedError
