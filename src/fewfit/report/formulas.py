"""The section on formulas: their parameters, their ranking, and the short ones that were found."""

import numpy as np
import pandas as pd

from fewfit._utils.formatting import BLANK
from fewfit.estimators.formula.summary import LawSummary
from fewfit.messages import _
from fewfit.report.content import Block, Command, Section, section
from fewfit.report.measures import Measure
from fewfit.report.surface import titled_grid
from fewfit.report.surface_tables import Titled
from fewfit.study.evaluation import Result
from fewfit.study.results import Study

Part = str | list[str] | Command | Titled
_MOST_CORRELATED = 12  # parameters that a table has room for
_WORTH_LISTING = 0.85  # a choice: a longer formula's RMSE, over that of the last one listed


def formulas_section(study: Study) -> Section:
    blocks: list[Block] = [
        titled_grid(part) if isinstance(part, Titled) else part for part in formula_parts(study)
    ]
    return section(_("Formulas"), *blocks)


def formula_parts(study: Study, with_correlations: bool = True) -> list[Part]:
    """Give what the report, the workbook and the terminal all show."""
    laws = {name: result.description.law for name, result in study.results.items() if result.description.law}
    parts: list[Part] = [_ranking(study, laws)] if len(laws) > 1 else []
    for name in sorted(laws, key=lambda name: name != study.saved.name):
        parts += _of_law(name, laws[name], with_correlations)
    for result in study.results.values():
        if result.rmse_by_length and result.description.equation:
            parts += [_("The formula that was found:"), Command(str(result.description.equation.lines[0]))]
            parts += _by_length(study, result) if result.description.by_length else []
    return parts


def _ranking(study: Study, laws: dict[str, LawSummary]) -> Titled:
    rows = [
        {
            _("Model"): name,
            _("Parameters"): law.rank,
            _("RMSE of {target}", target=study.evaluation.scaled_name): float(
                study.results[name].judged_rmses.mean()
            ),
            "AICc": law.aicc,
            "ΔAICc": law.aicc - pd.Series([each.aicc for each in laws.values()]).min(),
        }
        for name, law in laws.items()
    ]
    note = _(
        "The RMSE is cross-validated, on the same folds. A lower AICc is better, and a difference under 2 "
        "means nothing. AICc also judges how the noise varies, so it may prefer a fit to logarithms."
    )
    return Titled(_("The formulas compared"), pd.DataFrame(rows), note)


def _of_law(name: str, law: LawSummary, with_correlations: bool) -> list[Part]:
    about = _(
        "{name} is {formula}. Its inputs are {inputs}, and all other names are parameters.",
        name=f"{name}, {law.source}," if law.source else name,
        formula=law.formula,
        inputs=law.inputs,
    )
    equations = [Command(f"{level}: {text}" if level else text) for level, text in law.equations.items()]
    headings = [_("Parameter"), _("Value"), _("Standard error"), _("95% lower"), _("95% upper")]
    frame = pd.DataFrame([list(vars(each).values()) for each in law.parameters], columns=headings)
    note = _(
        "The residual SD is {sd:.4g}, with {dof} degrees of freedom. An interval may be skewed, since the "
        "formula bends.",
        sd=law.residual_sd,
        dof=law.dof,
    )
    parts: list[Part] = [about, *equations, Titled(_("Parameters of {name}", name=name), frame, note)]
    if law.remarks:
        parts.append(list(map(str, law.remarks)))
    if with_correlations and 1 < len(law.correlations) <= _MOST_CORRELATED:
        names = [each.name for each in law.parameters[: len(law.correlations)]]
        table = pd.DataFrame(law.correlations, columns=names)
        table.insert(0, _("Parameter"), names, allow_duplicates=True)
        parts.append(Titled(_("Correlations of the parameters"), table))
    return parts


def _by_length(study: Study, result: Result) -> list[Part]:
    texts, measure, listed = result.description.by_length, Measure.of(study), [0]
    rmses = measure.values([np.inf, *result.rmse_by_length]).tolist()
    for terms in texts:
        if rmses[terms] < _WORTH_LISTING * rmses[listed[-1]]:
            listed.append(terms)
    auto = study.results.get("auto")
    rows = [
        {
            _("Terms"): terms,
            measure.axis: rmses[terms],
            _("Against auto"): f"{rmses[terms] / measure.values(auto.judged.rmse) - 1:+.0%}"
            if auto and auto.judged.rmse
            else BLANK,
        }
        for terms in listed[1:]
    ]
    note = _(
        "The search was repeated inside each fold, so each {score} is that of searching for a formula of "
        "this length. A formula describes these rows. It is no law, so do not use it beyond them.",
        score=measure.name,
    )
    formulas = [Command(f"{terms}: {texts[terms]}") for terms in listed[1:]]
    return [Titled(_("The best formulas by length"), pd.DataFrame(rows), note), *formulas]
