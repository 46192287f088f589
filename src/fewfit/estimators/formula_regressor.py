"""FormulaRegressor: the user's own formula, or a short one that it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.threads import serial_math
from fewfit.data import Column, Dataset, Encoder, Schema, Structure
from fewfit.data.expressions.tree import computed
from fewfit.data.patterns import labels
from fewfit.data.schema import categories_of
from fewfit.estimators.auto import AutoRegressor
from fewfit.estimators.base import History, NetworkRegressor, Seed
from fewfit.estimators.description import Description, Names
from fewfit.estimators.equation import Equation
from fewfit.estimators.formula.discovery import MOST_TERMS
from fewfit.estimators.formula.fitted import FittedLaw, check_fit
from fewfit.estimators.formula.law import Law, check_spelling, read_law
from fewfit.estimators.formula.open_input import completed
from fewfit.estimators.formula.shortlist import shortlist, text_of
from fewfit.estimators.formula.summary import LawSummary
from fewfit.estimators.parameters import FLAG, JOBS, Rule, optional
from fewfit.estimators.rows import Rows
from fewfit.messages import InputError, Message
from fewfit.models.formula import Formula, FormulaSpread
from fewfit.models.network import Network
from fewfit.models.uncertainty.distribution import mean_beyond
from fewfit.reading import category_codes
from fewfit.reading.names import column_names, find_column

_TEXT = Rule(allows=lambda x: isinstance(x, str | Law), wording=Message("a text"))
_STARTS = Rule(
    allows=lambda x: (
        isinstance(x, Mapping) and all(np.isscalar(each) and np.isreal(each) for each in x.values())
    ),
    wording=Message("a dict of numbers by name"),
)
_BOUNDS = Rule(
    allows=lambda x: isinstance(x, Mapping) and all(np.shape(each) == (2,) for each in x.values()),
    wording=Message("a dict of pairs by name"),
)


@dataclass(eq=False, repr=False)
class FormulaRegressor(NetworkRegressor):
    """Fit a formula's parameters with no starting values, or find a short formula.

    Parameters
    ----------
    formula : str or None, default=None
        Such as "qmax*K*Ce/(1 + K*Ce)", or a law's name such as "langmuir". Names of the DataFrame's columns
        are inputs, and the others are parameters. An array's columns are x1, x2 and so on. None finds one.
    start : dict or None, default=None
        Starting values by name. They are tried beside those of the search.
    bounds : dict or None, default=None
        A pair (low, high) by name, in which None is an open end. Equal ends fix the parameter.
    corrected : bool, default=False
        Whether `AutoRegressor` learns what the formula misses, and adds it.
    ordered : bool, default=False
        Whether the rows are in time order.
    n_jobs : int or None, default=None
        The threads of the correction. None uses every core.
    random_state : int, RandomState or None, default=None
        An int makes the fit repeatable.

    Attributes
    ----------
    formula_ : str
        The formula that was fitted. One that was found holds its numbers.
    parameters_, standard_errors_, intervals_ : dict
        By name: each parameter's value, its standard error, and its 95% confidence interval. They are empty
        for a formula that was found, since the search would make the errors too small.
    network_ : Network
        The fitted formula, as a tree and plain arrays.
    history_ : dict
        Of a correction, as `AutoRegressor` has it.
    n_features_in_ : int
        The number of inputs seen in `fit`.

    Examples
    --------
    >>> X, y = [[1], [2], [4], [8], [16]], [2, 3, 4, 4.8, 16 / 3]
    >>> fitted = FormulaRegressor("top*x/(half + x)").fit(X, y)
    >>> {name: round(value, 6) for name, value in fitted.parameters_.items()}
    {'top': 6.0, 'half': 2.0}
    """

    formula: str | Law | None = field(default=None, metadata=optional(_TEXT))
    start: Mapping[str, float] | None = field(default=None, metadata=optional(_STARTS))
    bounds: Mapping[str, Sequence[float | None]] | None = field(default=None, metadata=optional(_BOUNDS))
    _: KW_ONLY
    corrected: bool = field(default=False, metadata=FLAG)
    ordered: bool = field(default=False, metadata=FLAG)
    n_jobs: int | None = field(default=None, metadata=JOBS)
    random_state: Seed = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        structure: Structure | None = None,
        sd: ArrayLike | None = None,
    ) -> Self:
        """Fit on raw units. The errors allow for any `groups`, and `sd` weights the rows."""
        self.check_params()
        self._law: FittedLaw | None = None
        if self.formula is None:
            if self.start or self.bounds or self.corrected or sd is not None:
                raise InputError("Starts, bounds, weights and a correction need a formula.")
            return super().fit(X, y, groups, structure)
        law, data = self._read(_as_frame(X), y, groups, sd)
        check_fit(law, data)
        with serial_math():
            return self.fit_law(law, data, Encoder.fit(data.schema.inputs, data.X))

    def _read(
        self, frame: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None, sd: ArrayLike | None
    ) -> tuple[Law, Dataset]:
        check_consistent_length(frame, y, groups, sd)
        target, results = (
            str(getattr(y, "name", None) or "y"),
            check_array(column_or_1d(y), ensure_2d=False, dtype=float),
        )
        law = (
            self.formula
            if isinstance(self.formula, Law)
            else read_law(str(self.formula), [*frame, target], [target])
        )
        numbers = {
            Column(name): frame[name].to_numpy(float)
            for name in frame.select_dtypes("number")
            if name not in law.categories.values()
        }
        law = completed(law.given(self.start or {}, self.bounds or {}), numbers, results)
        check_spelling(law, [name for name in frame if name not in law.inputs])
        is_label = {
            name: name in law.categories.values() or Column(name) not in numbers for name in law.inputs
        }
        columns = tuple(
            Column(name, categories_of(frame[name]) if is_label[name] else ()) for name in law.inputs
        )
        deviations = None if sd is None else np.asarray(sd, float)
        if deviations is not None and not (deviations > 0).all():
            raise InputError("Every standard deviation must be above zero.")
        self.n_features_in_ = frame.shape[1]
        return law, Dataset(
            Schema(columns, (Column(target),)),
            _values(frame, columns),
            results[:, None],
            np.arange(1, len(frame) + 1),
            Structure(ordered=self.ordered),
            None if groups is None else labels(np.unique(np.asarray(groups, str), return_inverse=True)[1]),
            deviations=deviations,
        )

    def fit_law(self, law: Law, data: Dataset, encoder: Encoder) -> Self:
        """Fit to a table that has been read. `network_` then takes the encoder's columns."""
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self._law, self._encoder = (fit := FittedLaw.of(law, data, encoder, rng)), encoder
        self.network_, self.history_ = Network((), formula=fit.formula), {}
        if self.corrected:
            misses, sides = fit.results - fit.formula.predict(fit.curve.X), fit.data.limit_sides
            noise = np.sqrt(fit.spread.noise(fit.curve.X))
            misses = np.where(sides, sides * noise * mean_beyond(sides * misses / noise), misses)
            structure = replace(data.structure.encoded(encoder.source), bounds=Structure.bounds)
            auto = AutoRegressor(ordered=self.ordered, n_jobs=self.n_jobs, random_state=self.random_state)
            auto.fit(fit.curve.X, misses, fit.data.groups, structure)
            self.network_, self.history_ = replace(auto.network_, formula=fit.formula), auto.history_
        self.formula_ = law.text("y").removeprefix("y = ")
        return self

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        self._shortlist, self._chosen = shortlist(rows, rng)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(1, rows.X.shape[1] + 1)])
        self.formula_ = text_of(self._chosen, list(names), "y").removeprefix("y = ")
        return Network((), formula=Formula(self._chosen.guarded, np.empty(0), float(rows.y.mean()))), {}

    def predict(self, X: ArrayLike) -> Array:
        """Predict the target for each row of X. Where a given formula is undefined, that is NaN."""
        check_is_fitted(self)
        if not self._law:
            return super().predict(X)
        Z = self._encoder.transform(values := _values(_as_frame(X), self._law.data.schema.inputs))
        found = replace(self.network_, exponential=self._law.is_logged).predict(Z)
        return np.where(self.network_.is_defined(Z) & (np.isnan(values).sum(axis=1) == 0), found, np.nan)

    def predict_by_length(self, Z: Array) -> Array:
        """Predict with the longest formula found of up to 1, 2, 3… terms."""
        each = (
            [found for found in self._shortlist if found.terms <= most][-1]
            for most in range(1, MOST_TERMS + 1)
        )
        return np.array([computed(found.guarded, Z) for found in each])

    @property
    def spread_(self) -> FormulaSpread | None:
        """The spread of new results, where the parameters' errors give it."""
        check_is_fitted(self)
        return self._law.spread if self._law and not self.corrected else None

    @property
    def parameters_(self) -> dict[str, float]:
        check_is_fitted(self)
        return self._by_name(self._law.formula.parameters) | self._law.law.fixed if self._law else {}

    @property
    def standard_errors_(self) -> dict[str, float]:
        check_is_fitted(self)
        return self._by_name(self._law.usual.errors) if self._law else {}

    @property
    def intervals_(self) -> dict[str, list[float]]:
        check_is_fitted(self)
        return self._by_name(self._law.estimates.intervals) if self._law else {}

    def _by_name(self, values: Array) -> dict[str, Any]:
        return dict(
            zip((each.name for each in self._law.unknowns) if self._law else (), values.tolist(), strict=True)
        )

    def idle_params(self) -> list[str]:
        return ["formula", "start", "corrected"]

    def describe(self, names: Names) -> Description:
        """Return the fit's method, equation and parameters, for a report."""
        if not self._law:
            texts = {
                each.terms: text_of(each, names.inputs, names.target)
                for each in self._shortlist
                if each.terms
            }
            method = Message(
                "{name} was the best short formula among the named laws, and sums of powers, logarithms "
                "and their products.",
                name=names.model,
            )
            structure = Message("a formula of {count} terms", count=self._chosen.terms)
            if name := self._chosen.law:
                structure = Message("the named law {name}", name=name)
            return Description(
                method,
                structure,
                Equation([text_of(self._chosen, names.inputs, names.target)]),
                by_length=texts,
            )
        formula, structure = (
            self._law.law.text(self._law.data.schema.target),
            Message("a formula of {count} parameters", count=len(self._law.unknowns)),
        )
        method = Message(
            "{name} was the formula {formula}, fitted by maximum likelihood with normal errors, from many "
            "random starts. Its parameters' intervals are from the profile likelihood.",
            name=names.model,
            formula=formula,
        )
        if self.corrected:
            method = Message(
                "{name} was the formula {formula}, plus auto fitted to its residuals.",
                name=names.model,
                formula=formula,
            )
            return Description(method, Message("{structure}, and a correction", structure=structure))
        summary = LawSummary.of(self._law)
        return Description(method, structure, Equation(list(summary.equations.values())), law=summary)

    def _column_order(self, X: Array) -> Indices:
        """Keep the table's order, in which the formula is written."""
        return np.arange(X.shape[1])


def _as_frame(X: ArrayLike) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X.set_axis(column_names(X), axis=1)
    values = check_array(X, ensure_all_finite="allow-nan")
    return pd.DataFrame(values, columns=[f"x{at}" for at in range(1, values.shape[1] + 1)])


def _values(frame: pd.DataFrame, columns: Sequence[Column]) -> Array:
    cells = (frame[find_column(frame.columns, column.name)] for column in columns)
    pairs = zip(columns, cells, strict=True)
    return np.column_stack(
        [
            category_codes(own.tolist(), column.categories) if column.categories else own.to_numpy(float)
            for column, own in pairs
        ]
    ).astype(float)
