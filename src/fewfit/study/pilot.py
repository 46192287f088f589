"""What a model is given to learn: the results or their logarithms, with a likely value for each limit.
For an event, it is each row's likely log odds.

A quick regression of the model's own form decides both, from the rows of one fit alone. For a linear model,
to learn from those values is the same as to fit the limits as censored.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri_exp, softmax

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit.data import Dataset, Encoder
from fewfit.data.patterns import logged, standardised
from fewfit.estimators.catalog import Form
from fewfit.estimators.column_order import order_by_values
from fewfit.models.uncertainty.distribution import mean_beyond
from fewfit.models.uncertainty.scale import LOG_ODDS, LOGARITHMIC, PLAIN, Scale
from fewfit.study.bases import bases
from fewfit.study.logistic import likely_odds
from fewfit.study.tobit import Tobit, exact_evidence

# These bound the time.
_MOST_ROWS, _MOST_ROWS_WITH_LIMITS = 300, 2000

FEWEST_EXACT = 3  # results, without which the noise is unknown
_WIDE_RESPONSE = 5.0  # its greatest value over its least. Under this, a logarithm changes too little.

# Tuned: benchmarks/by_row.py --constants varies this.
# In log likelihood: by so much logarithms must win, since they bend a sum of effects. Where there are limits,
# the likelier scale is taken, because lives and traces are seldom even on a plain one.
_CLEAR_EVIDENCE = 12.0


@dataclass(frozen=True, eq=False)
class Pilot:
    scale: Scale  # plain, logarithmic or the log odds
    results: Array  # on that scale, with limits as they were written
    sides: Indices
    # Of each row that is a limit or an event: its result on that scale, as the other rows suggest it.
    means: Array
    deviations: Array

    @classmethod
    def exact(cls, y: Array, scale: Scale = PLAIN) -> "Pilot":
        """Take every result as it stands."""
        return cls(scale, scale.apply(y), np.zeros(len(y), np.intp), np.empty(0), np.empty(0))

    @classmethod
    def fit(cls, data: Dataset, encoder: Encoder, form: Form) -> "Pilot":
        y, sides = data.y, data.limit_sides
        Z = logged(encoder.transform(data.X), data.structure.encoded(encoder.source).stated_logs)
        Z = Z[:, order_by_values(Z)]
        if data.is_event:
            odds, deviations = likely_odds(Z, y, data.trial_counts, form)
            return cls(LOG_ODDS, odds, sides, odds, deviations)
        scales = [PLAIN]  # a response surface and a law keep it, since they are reported in the user's units
        if data.schema.targets[0].log or form == "log-law":
            scales = [LOGARITHMIC]
        elif form in ("line", "flexible") and 0 < _WIDE_RESPONSE * y.min() < y.max():
            scales.append(LOGARITHMIC)
        # A fold with too few exact rows learns its limits as they stand.
        if sides.any() and has_enough_exact(data):
            return cls._with_limits(Z, y, sides, scales, form)
        return cls.exact(y, scales[0] if len(scales) == 1 else _likelier(Z, y, form))

    @classmethod
    def _with_limits(cls, Z: Array, y: Array, sides: Indices, scales: list[Scale], form: Form) -> "Pilot":
        is_limit = sides != 0
        # Each kind is sampled by itself, so that the exact rows are never all lost.
        kinds = (np.flatnonzero(is_limit == kind) for kind in (False, True))
        rows = np.concatenate(
            [
                each[_sample(y[each], max(FEWEST_EXACT, _MOST_ROWS_WITH_LIMITS * len(each) // len(y)))]
                for each in kinds
            ]
        )
        exact = y[rows][~is_limit[rows]]
        features, found = list(bases(Z[rows], Z[is_limit], form, len(scales) > 1)), []
        for scale in scales:
            t = scale.apply(y)
            fits = [Tobit.fit(own, standardised(t)[rows], sides[rows]) for own, _ in features]
            evidence = np.array([fit.evidence for fit in fits])
            predicted = [fit.predict(limits) for fit, (_, limits) in zip(fits, features, strict=True)]
            means, variances = np.stack(predicted, axis=1)
            mean = (weights := softmax(evidence)) @ means
            deviation = np.sqrt(weights @ (variances + (means - mean) ** 2))
            pilot = cls(scale, t, sides, t.mean() + t.std() * mean, t.std() * deviation)
            found.append((evidence.max() + _change_of_units(scale, exact, t.std()), pilot))
        return max(found, key=lambda each: each[0])[1]

    @property
    def scoring_scale(self) -> Scale:
        """Its scale, with a floor that suits these results. A chance is scored as it is."""
        return Scale.of(0.0, self.scale.restore(self.results)) if self.scale == LOGARITHMIC else PLAIN

    @property
    def expected(self) -> Array:
        """The results on the scale, with each limit replaced by the mean of what lies beyond it."""
        return self._with(mean_beyond(self._margins))

    @property
    def drawn(self) -> Array:
        """The results in the user's units, with each limit replaced by a value drawn from beyond it."""
        ranks = np.argsort(np.argsort(self._margins, kind="stable"))
        shares = (0.5 + ranks * (np.sqrt(5) - 1) / 2) % 1  # evenly spread among any rows that are alike
        return self.scale.restore(self._with(-ndtri_exp(np.log(shares) + log_ndtr(-self._margins))))

    @property
    def _margins(self) -> Array:
        is_limit = self.sides != 0
        return self.sides[is_limit] * (self.results[is_limit] - self.means) / self.deviations

    def _with(self, beyond: Array) -> Array:
        results, is_limit = self.results.copy(), self.sides != 0
        results[is_limit] = self.means + self.sides[is_limit] * self.deviations * beyond
        return results


def has_enough_exact(data: Dataset) -> bool:
    return len(np.unique(data.y[data.limit_sides == 0])) >= FEWEST_EXACT


def _sample(y: Array, most: int) -> Indices:
    return np.argsort(y, kind="stable")[evenly(len(y), most)]


def _change_of_units(scale: Scale, exact: Array, deviation: float) -> float:
    """Give the term that takes a log likelihood of standardised results to the user's units."""
    return float(scale.log_slope(exact).sum() - len(exact) * np.log(deviation))


def _likelier(Z: Array, y: Array, form: Form) -> Scale:
    rows = _sample(y, _MOST_ROWS)
    both = np.c_[y[rows], np.log(y[rows])]
    standard = standardised(both)
    features = bases(Z[rows], Z[:0], form, with_quadratic=True)  # or a product would seem to need logarithms
    plain, log = np.max([exact_evidence(own, standard) for own, _ in features], axis=0)
    plain += _change_of_units(PLAIN, y[rows], both[:, 0].std())
    log += _change_of_units(LOGARITHMIC, y[rows], both[:, 1].std())
    return LOGARITHMIC if log > plain + _CLEAR_EVIDENCE else PLAIN
