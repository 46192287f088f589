"""A response surface's printout as tables of numbers, which the report and the workbook both show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import cell_text, number
from fewfit.data.schema import Schema
from fewfit.estimators.polynomials import Polynomial, Term, polynomial_text, term_text
from fewfit.estimators.surface.anova import AnovaRow, Coefficient
from fewfit.estimators.surface.notation import letters_of
from fewfit.estimators.surface.printout import Printout
from fewfit.messages import _
from fewfit.models import Predictor
from fewfit.study.evaluation import Result
from fewfit.study.results import Study

_POWERS = ("²", "³")


class Titled(NamedTuple):
    title: str
    frame: pd.DataFrame
    note: str = ""


@dataclass(frozen=True, eq=False)
class Surface:
    """A fitted response surface, with the names of its columns."""

    schema: Schema
    result: Result
    printout: Printout
    predictor: Predictor

    @classmethod
    def of(cls, study: Study) -> "Surface | None":
        if study.dataset.is_event:  # it was fitted to smoothed log odds, so its tests would be false
            return None
        for result in study.results.values():
            if result.description.surface and result.predictor:
                return cls(study.dataset.schema, result, result.description.surface, result.predictor)
        return None

    @cached_property
    def letters(self) -> list[str]:
        return letters_of(self.schema.names, self.of_kind("block"))

    def of_kind(self, kind: str) -> list[int]:
        return [at for at, factor in enumerate(self.printout.factors) if factor.kind == kind]

    @property
    def centre(self) -> Array:
        """The design's centre, as a row of inputs. Blocks are missing, which gives their mean."""
        return np.array([factor.centre for factor in self.printout.factors], float)

    def label(self, terms: list[Term]) -> str:
        """Write terms in letters, such as AB = CD."""
        return " = ".join(term_text(term, self.letters, "", _POWERS) or _("Intercept") for term in terms)

    def in_words(self, terms: list[Term]) -> str:
        return " = ".join(term_text(term, self.schema.names, " × ", _POWERS) for term in terms)

    def setting(self, at: int, value: float) -> float | str:
        categories = self.schema.inputs[at].categories
        return categories[int(value)] if categories else self.schema.inputs[at].shown(value)

    def _contrast(self, at: int, contrast: int) -> str:
        """A category of more than two levels has one for each but its first."""
        factor = self.printout.factors[at]
        if factor.kind in ("number", "part") or len(factor.ends) == 2:
            return self.letters[at]
        return f"{self.letters[at]}[{self.setting(at, factor.ends[contrast + 1])}]"

    def _column(self, row: Coefficient, times: str, powers: tuple[str, str]) -> str:
        term = row.terms[0]
        names = {at: self._contrast(at, contrast) for at, contrast in zip(term, row.contrasts, strict=True)}
        return term_text(term, [names.get(at, "") for at in range(len(self.letters))], times, powers)

    def coded_equation(self, digits: int) -> str:
        shares = self.printout.shares
        names = [self._column(row, "*", ("^2", "^3")) for row in shares]
        polynomial: Polynomial = {(at,): row.coefficient for at, row in enumerate(shares)}
        target = self.predictor.network.scale.name_of(self.schema.target)
        return f"{target} = {polynomial_text(polynomial, names, digits)}"

    def coding(self) -> Titled:
        rows = []
        for at, factor in enumerate(self.printout.factors):
            ends = [cell_text(self.setting(at, float(f"{end:.6g}"))) for end in factor.ends]
            if factor.kind == "part":
                coding = _("0 at {low}, and 1 at {high}", low=ends[0], high=ends[1])
            elif len(ends) == 2:
                coding = _("−1 at {low}, and +1 at {high}", low=ends[0], high=ends[1])
            else:
                coding = _(
                    "+1 at the level in brackets, −1 at the level “{first}”, and 0 at the others",
                    first=ends[:1],
                )
            coding = _("{coding}, on a log scale", coding=coding) if factor.is_logged else coding
            rows.append(
                {_("Factor"): self.letters[at], _("Input"): self.schema.names[at], _("Coding"): coding}
            )
        return Titled(_("Coded factors"), pd.DataFrame(rows))

    def anova(self) -> Titled:
        anova, is_split = self.printout.anova, self.printout.variances is not None
        rows = [
            {
                _("Source"): self._source(row),
                _("Sum of squares"): row.sum_of_squares,
                _("Degrees of freedom"): row.dof,
                _("Mean square"): None if row.source == "total" else row.mean_square,
                _("Error degrees of freedom"): row.error_dof if is_split else None,
                "F": row.f,
                "p": row.p_value,
            }
            for row in anova
        ]
        notes = {
            "residual": not is_split
            and _(
                "Sums of squares are partial (type III). The test for lack of fit needs repeated runs. If "
                "its p is under 0.05, the model's terms do not describe the data well."
            ),
            "reml": _(
                "Each term is tested against its own error, with Kenward and Roger's degrees of freedom. A "
                "factor that is set once for each group has few."
            ),
            "lenth": _(
                "No run is left to measure the noise, so the smaller effects stand in for it (Lenth's "
                "method). If most effects are real, this finds none of them: repeat some runs."
            ),
        }
        said = [text for method, text in notes.items() if text and any(row.method == method for row in anova)]
        untested = [self._source(row) for row in anova if row.terms and row.method == "none"]
        if untested and self.printout.selection != "aicc":
            said.append(_("Too few runs or groups are left to test these: {terms}.", terms=untested))
        return Titled("ANOVA", pd.DataFrame(rows).dropna(axis=1, how="all"), " ".join(said))

    def variances(self) -> Titled:
        title, found = _("Variance components"), self.printout.variances
        if not found:
            return Titled(title, pd.DataFrame())
        variances = np.array([found.between, found.within], float)
        frame = {
            _("Source"): [
                _("Between the {count} groups (whole plots)", count=found.plots),
                _("Within groups"),
            ],
            _("Variance"): variances,
            _("SD"): np.sqrt(variances),
            _("Share (%)"): 100 * variances / variances.sum(),
            _("Degrees of freedom"): [found.between_dof, found.within_dof],
        }
        note = _("The variances are REML estimates, and are not allowed to be negative.")
        return Titled(title, pd.DataFrame(frame), note)

    def _source(self, row: AnovaRow) -> str:
        label, words = self.label(row.terms), self.in_words(row.terms)
        titles = {
            "model": _("Model"),
            "blocks": _("Blocks ({name})", name=words),
            "mixture": _("Linear mixture"),
            "curvature": _("Curvature ({terms})", terms=label),
            "residual": _("Residual"),
            "lack of fit": _("Lack of fit"),
            "pure error": _("Pure error"),
            "total": _("Total"),
        }
        is_plain = len(row.terms) > 1 or words.replace(" × ", "") == label or words.startswith(f"{label}:")
        return titles.get(row.source) or (
            label if len(row.terms) > 1 else words if is_plain else f"{label}: {words}"
        )

    def coefficients(self) -> Titled:
        rows = [
            {
                _("Term"): self._column(row, "", _POWERS)
                if row.terms[0] and len(row.terms) == 1
                else self.label(row.terms),
                _("Coded coefficient"): row.coefficient,
                _("Standard error"): row.std_error,
                _("95% lower"): row.lower,
                _("95% upper"): row.upper,
                "p": row.p_value,
                "VIF": row.vif,
            }
            for row in self.printout.terms
        ]
        note = _(
            "VIF is the variance inflation factor. It is 1 for a term that is independent of the others. "
            "Above 10, the coefficient is poorly determined."
        )
        return Titled(_("Coefficients"), pd.DataFrame(rows), note)

    def statistics(self) -> Titled:
        found, is_log = self.printout.statistics, self.predictor.network.exponential
        shown = float if is_log else self.schema.targets[0].shown
        cv = found.sd and 100 * found.sd if is_log else found.cv
        rows = [
            (
                _("R² (fit)"),
                found.r2,
                _("The share of the variation that the fit explains. Every added term raises it."),
            ),
            (
                _("Adjusted R²"),
                found.adjusted_r2,
                _("R², corrected for the number of terms."),
            ),
            (
                _("Predicted R²"),
                found.predicted_r2,
                _("1 − PRESS / total sum of squares. It should be within 0.2 of the adjusted R²."),
            ),
            (
                "PRESS",
                found.press,
                _(
                    "The sum of squared errors when each run is left out in turn. Repeats of that run stay "
                    "in the fit."
                ),
            ),
            (
                _("Residual SD") + " (ln)" * is_log,
                found.sd and shown(found.sd),
                _("The square root of the residual mean square."),
            ),
            (
                _("Mean") + " (ln)" * is_log,
                found.mean and shown(found.mean),
                _("The mean of the response over all runs."),
            ),
            ("CV %", cv, _("The residual SD as a percentage of the mean.")),
            (
                _("Adequate precision"),
                found.adequate_precision,
                _(
                    "The range of the fitted values, divided by their mean standard error. It should be "
                    "above 4."
                ),
            ),
        ]
        defined = [row for row in rows if row[1] is not None]
        return Titled(
            _("Fit statistics"),
            pd.DataFrame(defined, columns=[_("Statistic"), _("Value"), _("Meaning")], dtype=object),
        )

    def aliases(self) -> Titled:
        effects = dict.fromkeys(
            tuple(row.terms) for row in self.printout.anova if len(row.terms) > 1 and row.source != "mixture"
        )
        pairs = [(terms[0], list(terms[1:])) for terms in effects] + [
            (each.term, each.partners) for each in self.printout.aliases
        ]
        rows = [
            {
                _("Term"): self.label([term]),
                _("Aliased with"): ", ".join(self.label([each]) for each in partners),
            }
            for term, partners in pairs
        ]
        note = _(
            "The runs cannot separate the effects of these terms. Aliased terms of the same order share "
            "their effect equally. Otherwise the effect is given to the term of lower order."
        )
        return Titled(_("Aliases"), pd.DataFrame(rows), note)

    def stationary_points(self) -> Titled:
        kinds = {"maximum": _("a maximum"), "minimum": _("a minimum"), "saddle": _("a saddle")}
        rows = []
        for point in self.printout.stationary:
            settings = np.array([point.settings], float)
            is_inside = bool(self.predictor.predict(settings).in_range[0])
            rows.append(
                [
                    kinds[point.kind],
                    *self._settings(settings[0]).values(),
                    self.schema.targets[0].shown(self.predictor.point(settings)[0]) if is_inside else None,
                    _("yes") if is_inside else _("no"),
                    ", ".join(number(value, 3) for value in point.eigenvalues),
                ]
            )
        headings = [_("Kind"), *self._settings(self.centre), _("Predicted"), _("In range"), _("Eigenvalues")]
        note = _(
            "The slope of the surface is zero at this point. If it is a saddle, or is out of range, it is "
            "not the best setting. In that case, search for the best settings within the range."
        )
        return Titled(_("Stationary point"), pd.DataFrame(rows, columns=headings, dtype=object), note)

    def axial_runs(self) -> Titled:
        runs = self.predictor.axial_runs()
        runs[:, self.of_kind("block")] = np.nan
        note = _("Add these runs to find out which input causes the curvature.")
        return Titled(
            _("Axial runs to add"), pd.DataFrame(list(map(self._settings, runs)), dtype=object), note
        )

    def _settings(self, row: Array) -> dict[str, Any]:
        return {self.schema.names[at]: self.setting(at, x) for at, x in enumerate(row) if not np.isnan(x)}

    def tables(self) -> list[Titled]:
        makers = (
            self.coding,
            self.anova,
            self.variances,
            self.statistics,
            self.coefficients,
            self.aliases,
            self.stationary_points,
            self.axial_runs,
        )
        return [table for make in makers if len((table := make()).frame)]


def shows_r2_once(study: Study) -> bool:
    """A design's report has R² only in its table of fit statistics, where reviewers look for it."""
    return study.dataset.is_designed and Surface.of(study) is not None
