"""The response surface's section: its equation, coefficients and analysis of variance."""

from typing import Any

from fewfit.estimators.catalog import SURFACE
from fewfit.estimators.equation import polynomial_text, term_text
from fewfit.formatting import BLANK, cell_text, fixed, number
from fewfit.messages import _
from fewfit.report.content import Command, Grid, Section, folded_if_long, grid_of, section
from fewfit.study.results import Study


def surface_section(study: Study) -> Section:
    title = _("Response surface")
    if SURFACE not in study.results:
        return section(title)
    fit, target = study.results[SURFACE].history, study.dataset.schema.target
    predictor = study.results[SURFACE].predictor
    assert predictor
    fit = fit | {"inputs": predictor.encoder.names(study.dataset.schema.inputs)}
    remarks = []
    if fit["selected"]:
        remarks.append(
            _(
                "The runs cannot support every term, so terms were chosen by AICc. That flatters their "
                "p-values and the predicted R²: take the error from the leaderboard."
            )
        )
    if fit["mixture"]:
        names = [fit["inputs"][at] for at in fit["mixture"]]
        remarks.append(_("These inputs are a mixture, and have Scheffé's form: {names}.", names=names))
    factors = [study.dataset.schema.names[source] for source in predictor.encoder.source]
    coded = [f"z({name})" if _is_coded(fit, at) else name for at, name in enumerate(fit["inputs"])]
    return section(
        title,
        _("This is the model quadratic, fitted to all rows by least squares."),
        remarks,
        _statistics(fit),
        _("In real units:"),
        Command(polynomial(target, fit["real_terms"], fit["inputs"], digits=12)),
        _("In coded units, where z(input) = (input − centre) / step:"),
        Command(polynomial(target, fit["terms"], coded, digits=6)),
        _coding(fit),
        folded_if_long(_coefficients(fit)),
        folded_if_long(_anova(fit, factors)),
    )


def polynomial(target: str, terms: list[dict[str, Any]], names: list[str], digits: int) -> str:
    coefficients = {tuple(term["columns"]): term["coefficient"] for term in terms}
    return f"{target} = {polynomial_text(coefficients, names, digits)}"


def _is_coded(fit: dict[str, Any], at: int) -> bool:
    return (fit["coding"]["centre"][at], fit["coding"]["step"][at]) != (0, 1)


def _p(value: float | None) -> str:
    return "< 0.0001" if value is not None and value < 1e-4 else fixed(value, ".4f")


def _statistics(fit: dict[str, Any]) -> Grid:
    figures = fit["statistics"]
    row = {
        _("Residual SD"): number(figures["sd"]),
        _("R² (fit)"): fixed(figures["r2"], ".4f"),
        _("Adjusted R²"): fixed(figures["adjusted_r2"], ".4f"),
        _("Predicted R²"): fixed(figures["predicted_r2"], ".4f"),
        "PRESS": number(figures["press"]),
    }
    note = _(
        "Predicted R² leaves out one run at a time, but not its repeats, so the leaderboard's R² may differ."
    )
    return Grid(list(row), [list(row.values())], left=(), note=note)


def _coding(fit: dict[str, Any]) -> Grid | None:
    every = enumerate(zip(fit["inputs"], fit["coding"]["centre"], fit["coding"]["step"], strict=True))
    rows = [[name, *map(cell_text, ends)] for at, (name, *ends) in every if _is_coded(fit, at)]
    return Grid([_("Input"), _("Centre"), _("Step of one coded unit")], rows) if rows else None


def _coefficients(fit: dict[str, Any]) -> Grid:
    rows = [
        {
            _("Term"): term_text(term["columns"], fit["inputs"]) or _("Intercept"),
            _("Coded coefficient"): number(term["coefficient"]),
            _("Standard error"): number(term["std_error"]),
            _("95% lower"): number(term["lower"]),
            _("95% upper"): number(term["upper"]),
            "p": _p(term["p_value"]),
        }
        for term in fit["terms"]
    ]
    return grid_of(rows)


def _anova(fit: dict[str, Any], factors: list[str]) -> Grid:
    titles = {
        "model": _("Model"),
        "mixture": _("Linear mixture"),
        "residual": _("Residual"),
        "lack of fit": _("Lack of fit"),
        "pure error": _("Pure error"),
        "total": _("Total"),
    }
    rows = [
        {
            "ANOVA": titles.get(row["source"]) or term_text(row["columns"], factors),
            _("Sum of squares"): number(row["sum_of_squares"], 5),
            _("Degrees of freedom"): str(row["dof"]),
            _("Mean square"): BLANK if row["source"] == "total" else number(row["mean_square"], 5),
            "F": number(row["f"]),
            "p": _p(row["p_value"]),
        }
        for row in fit["anova"]
    ]
    note = _(
        "Sums of squares are partial (type III). Lack of fit needs repeated runs, and a p under 0.05 there "
        "means that a quadratic does not describe the data."
    )
    tones = ["saved" if row["source"] in ("model", "lack of fit") else "" for row in fit["anova"]]
    return grid_of(rows, note=note, tones=tones)
