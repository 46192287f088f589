"""The response surface: a second-order polynomial in coded units, by least squares."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data.structure import Structure
from fewfit.estimators.base import History, NetworkRegressor, Seed
from fewfit.estimators.description import Description, Names
from fewfit.estimators.equation import DIGITS, AffineInputs, Equation
from fewfit.estimators.parameters import FLAG, Rule, each, optional, whole
from fewfit.estimators.polynomials import Term, added, as_parts, polynomial_text
from fewfit.estimators.references import KENWARD_ROGER, LENTH, RESPONSE_SURFACES
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import ScalingPair, fit_scaling
from fewfit.estimators.surface.design import Design
from fewfit.estimators.surface.least_squares import LeastSquares
from fewfit.estimators.surface.notation import letters_of, parse_terms
from fewfit.estimators.surface.printout import Printout
from fewfit.estimators.surface.selection import ALPHA_TO_REMOVE, choose
from fewfit.messages import InputError, Message
from fewfit.models.network import Network

MOST_FACTORS = 30  # whose full quadratic has 496 terms
_CLEAR_AIC = 2.0  # Burnham and Anderson's difference, under which two models are as good
_TERMS = Rule(
    allows=lambda x: (
        x is None
        or isinstance(x, str)
        or (isinstance(x, list | tuple) and all(map(each(whole(0))["allows"], x)))
    ),
    wording=Message("a text, or a list of the inputs' positions for each term"),
)


@dataclass(eq=False, repr=False, kw_only=True)
class QuadraticRegressor(NetworkRegressor):
    """Fit a response surface, with every input, square and product of two inputs.

    Inputs that add up to a constant get Scheffé's mixture form, which has no intercept or squares. An input
    whose levels rise in geometric steps is taken as a logarithm, unless that fits clearly worse. Terms that
    the runs cannot tell apart share their effect. The `groups` of `fit` get a random effect.

    Parameters
    ----------
    terms : str, list of tuple or None, default=None
        "linear", "interactions", "full", or "backward" for elimination at p > 0.1. Or a list, such as
        "A, B, A*B, A^2" or [(0,), (1,), (0, 1), (0, 0)], in which a category counts as one input. A product
        always comes with its factors. None is the model that the runs were made for.
    categories : list of int or None, default=None
        For each column, −1 for a number, or else a label that the 0/1 columns of one category share.
        None takes neighbouring 0/1 columns that exclude each other as one category.
    ordered : bool, default=False
        Unused, since nothing is tuned on inner splits.
    random_state : int, RandomState or None, default=None
        Unused, since nothing is random.

    Attributes
    ----------
    network_ : Network
        The fitted polynomial, as plain arrays.
    history_ : dict
        The coded `terms` with their errors, the `real_terms`, the `coding`, the `anova`, `predicted_r2` and
        other `statistics`, the `variances` of any whole plots, any `aliases` and `stationary` points, the
        columns of any `mixture`, and whether terms were `selected`.
    n_features_in_ : int
        The number of inputs seen in `fit`.

    References
    ----------
    Box and Wilson (1951). On the experimental attainment of optimum conditions.

    Examples
    --------
    >>> X, y = [[x] for x in range(9)], [x**2 for x in range(9)]
    >>> QuadraticRegressor().fit(X, y).predict([[2.5]]).round(6)
    array([6.25])
    """

    terms: str | Sequence[Term] | None = field(default=None, metadata=_TERMS)
    categories: Sequence[int] | None = field(default=None, metadata=optional(each(whole(-1))))
    ordered: bool = field(default=False, metadata=FLAG)
    random_state: Seed = None

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        structure = self._with_categories(rows.structure)
        if rows.X.shape[1] - sum(map(len, structure.categories)) > MOST_FACTORS:
            raise InputError("A response surface takes at most {most} inputs.", most=MOST_FACTORS)
        fit, selection = self._choose(rows, structure)
        coding, polynomial = fit.design.coding, fit.polynomial()
        self._printout = Printout.of(fit, selection)
        self._real_terms = _in_real_units(
            polynomial, AffineInputs.of([""] * rows.X.shape[1], coding), structure
        )
        # The target's scaling only clips, so the parts are in its own units.
        target = replace(fit_scaling(rows.y[:, None]), centre=np.zeros(1), spread=np.ones(1))
        return ScalingPair(coding, target).network(*as_parts(polynomial, rows.X.shape[1])), asdict(
            self._printout
        ) | {
            "real_terms": [{"columns": list(term), "coefficient": x} for term, x in self._real_terms.items()],
            "coding": {"centre": coding.centre.tolist(), "step": coding.spread.tolist()},
            "mixture": structure.mixture_parts,
            "selected": bool(selection),
        }

    def describe(self, names: Names) -> Description:
        """Return the fit's method, size, equation and printout, for a report."""
        structure = Message("a polynomial of {count} terms", count=len(self._printout.terms))
        selections = {
            "": "",
            "forward": Message("Terms were added to it while they were significant by Bonferroni's rule."),
            "aicc": Message("Its terms were added by AICc, keeping the hierarchy."),
            "backward": Message(
                "Its terms were removed one by one at p > {alpha}, keeping the hierarchy.",
                alpha=ALPHA_TO_REMOVE,
            ),
        }
        method = Message(
            "{name} ({structure}) was a response surface, by least squares {ref}.",
            name=names.model,
            structure=structure,
            ref=RESPONSE_SURFACES,
        )
        tests = {
            "reml": Message(
                "Its groups of runs had a random effect, fitted by REML, and its terms were tested by "
                "Kenward and Roger's method {ref}.",
                ref=KENWARD_ROGER,
            ),
            "lenth": Message(
                "Effects with no residual error were tested by Lenth's method {ref}.",
                ref=LENTH,
            ),
        }
        used = (tests[name] for name in tests if any(row.method == name for row in self._printout.anova))
        for sentence in filter(None, [selections[self._printout.selection], *used]):
            method = Message("{first} {second}", first=method, second=sentence)
        features = AffineInputs.of(names.inputs, self.network_.branches[0].inputs)
        equation = Equation([f"{names.target} = {polynomial_text(self._real_terms, features.names, DIGITS)}"])
        return Description(method, structure, equation, surface=self._printout)

    def _column_order(self, X: Array) -> Indices:
        """Nothing is random, and terms are listed as the table has them."""
        return np.arange(X.shape[1])

    def _with_categories(self, structure: Structure) -> Structure:
        if self.categories is None:
            return structure
        if len(labels := np.array(self.categories)) != self.n_features_in_:
            raise InputError(
                "{name} needs one entry for each of the {count} inputs.",
                name="categories",
                count=self.n_features_in_,
            )
        columns = (np.flatnonzero(labels == label).tolist() for label in np.unique(labels[labels >= 0]))
        return replace(structure, categories=tuple(map(tuple, columns)))

    def _choose(self, rows: Rows, structure: Structure) -> tuple[LeastSquares, str]:
        """A dilution series has geometric steps too, and yet its signal may be a straight line."""
        logs = set(structure.log_scales) - set(structure.mixture_parts)

        def design(logs: set[int]) -> Design:
            return Design.of(rows.X, rows.y, structure, sorted(logs), rows.groups)

        terms = self._terms(logged := design(logs))
        fit, selection = choose(logged, terms)
        linear = {
            at
            for at in logs - set(structure.stated_logs)
            if fit.dof >= 2
            and LeastSquares.of(design(logs - {at}), fit.terms).deviance < fit.deviance - _CLEAR_AIC
        }
        return choose(design(logs - linear), terms) if linear else (fit, selection)

    def _terms(self, design: Design) -> str | Sequence[Term] | None:
        terms, blocks = self.terms, design.of_kind("block")
        if isinstance(terms, str):
            given = getattr(self, "feature_names_in_", None)
            names = (
                letters_of([""] * len(design.factors), blocks)
                if given is None
                else [given[each.columns[0]] for each in design.factors]
            )
            terms = parse_terms(terms, names, blocks)
        if terms is None or isinstance(terms, str):
            return terms
        kinds = [factor.kind for factor in design.factors]
        check_terms(terms, kinds, letters_of([""] * len(kinds)))
        return [tuple(sorted(term)) for term in terms]


def check_terms(terms: Sequence[Term], kinds: Sequence[str], names: Sequence[str]) -> None:
    """`kinds` are those of `Factor`, for each input."""
    for term in terms:
        if len(term) > 3 or max(term, default=0) >= len(kinds):
            raise InputError("A term multiplies up to three of the {count} inputs.", count=len(kinds))
        for at in term:
            if term.count(at) > 1 and kinds[at] != "number":
                raise InputError(
                    "“{name}” has no square, since it is a category or a part of a mixture.", name=names[at]
                )
            if len(term) > 1 and kinds[at] == "block":
                raise InputError("“{name}” is a block, which only shifts the surface.", name=names[at])


def _in_real_units(
    polynomial: dict[Term, float], features: AffineInputs, structure: Structure
) -> dict[Term, float]:
    terms = features.expanded(polynomial)
    if mixture := structure.mixture:  # its parts add up to the total, so they can carry the constant
        level = terms.pop((), 0.0) / mixture.total
        return added([(1, terms), (level, {(at,): 1 for at in mixture.parts})])
    return terms
