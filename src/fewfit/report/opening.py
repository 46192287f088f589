"""The opening, for a reader in a hurry: the study's verdict, the model's error, and what failed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewfit import demo
from fewfit._utils.formatting import extent, fixed, number, some, with_interval
from fewfit.data.statements.knowledge import statements
from fewfit.estimators.catalog import LINEAR, PERSISTENCE, SEASONAL
from fewfit.forecasting.results import Forecast
from fewfit.messages import _
from fewfit.models import Grade
from fewfit.report.chances import base_rate_scores
from fewfit.report.measures import Measure
from fewfit.report.predictions import chance_text
from fewfit.report.repeats import mean_and_sd
from fewfit.report.surface import disagreement
from fewfit.report.surface_tables import shows_r2_once
from fewfit.study.chance_scores import ChanceScores, base_rate
from fewfit.study.evaluation import Result
from fewfit.study.judging import Check
from fewfit.study.precision import precision
from fewfit.study.remarks import mistyped
from fewfit.study.results import Study
from fewfit.study.scoring import AnyScores

_MOST_NAMED = 40  # inputs


@dataclass(frozen=True)
class Opening:
    """Plain text in the language that was current when it was made. It holds users' names, unescaped."""

    grade: Grade
    status: str  # the grade in a few words
    summary: str  # what the model is good for
    headline: str  # the model and its expected error, or the forecast
    figures: Sequence[tuple[str, str]] = ()  # name and value
    sentences: Sequence[str] = ()
    inputs: str = ""  # a sentence that names them
    problems: Sequence[tuple[str, str]] = ()  # the title and advice of each check that lowered the grade
    advice: Sequence[tuple[str, str]] = ()  # the same for the other checks that found something
    simulated: str = ""  # a sentence if the data is the demo's, or else empty


def verdict(study: Study) -> Opening:
    """Word the study's verdict, for the terminal, the report, the app or a page of your own."""
    headline, figures, sentences = _of_forecast(study) if isinstance(study, Forecast) else _of_fit(study)
    if study.holdout and (unseen := study.findings.checks.holdout).status == "pass":
        sentences.append(_("{title}: {evidence}.", title=unseen.title, evidence=unseen.evidence))
    is_demo = study.dataset.schema.target == demo.TARGET
    # A useless model also fails the lesser checks, and listing those would hide the cause.
    grade, found = study.findings.verdict.grade, study.findings.checks.failed()
    limits = [check for check in study.findings.checks.limits() if check.grade == grade]
    return Opening(
        grade=grade,
        status=str(study.findings.verdict.status),
        summary=str(study.findings.verdict.summary),
        headline=headline,
        figures=figures,
        sentences=list(filter(None, sentences)),
        inputs=_needed(study),
        problems=list(map(_finding, limits)),
        advice=[_finding(check) for check in found if check.grade == "good" and grade != "unreliable"],
        simulated=_("This data is simulated: no row of it was measured.") if is_demo else "",
    )


def _finding(check: Check) -> tuple[str, str]:
    return str(check.title), _("{advice} ({evidence})", advice=check.advice, evidence=check.evidence)


def _needed(study: Study) -> str:
    data = study.dataset
    blocks = [data.schema.names[at] for at in data.structure.blocks]
    names = some((name for name in data.schema.names if name not in blocks), _MOST_NAMED)
    if isinstance(study, Forecast):
        return _("The model uses the recent values of: {names}.", names=names)
    needed = _(
        "These inputs must be known beforehand: {names}. If one of them is a result, leave it out with "
        "{setting.ignore}.",
        names=names,
    )
    if blocks:
        needed += " " + _(
            "The error is for runs in a known block ({names}). Without it, the interval is wider.",
            names=blocks,
        )
    return needed


def _error(study: Study, size: float) -> str:
    return number(study.dataset.schema.targets[0].shown(size), 3)


def _expected_error(study: Study) -> tuple[str, str]:
    return _("Expected error (RMSE)"), _error(study, study.saved.scores.rmse)


def _of_chance(study: Study, scores: ChanceScores) -> tuple[str, list[tuple[str, str]], list[str]]:
    data = study.dataset
    target = data.schema.targets[0]
    headline = _(
        "The model {name} predicts the chance that {outcome} with a deviance of {deviance}, against {base} "
        "for the base rate.",
        name=study.model.name,
        outcome=target.outcome,
        deviance=number(scores.deviance, 3),
        base=number(base_rate_scores(study)[0].deviance, 3),
    )
    figures = [
        (_("Deviance"), number(scores.deviance, 3)),
        (_("Brier score"), fixed(scores.brier, ".3f")),
        ("AUC", fixed(scores.auc, ".3f")),
        (_("90% interval of a typical chance"), str(precision(data, study.saved))),
    ]
    how = _(
        "{how} The event happened in {rate:.0%} of {count:,} trials.",
        how=_how_tested(study),
        rate=base_rate(data),
        count=round(data.trial_counts.sum()),
    )
    stated = " ".join(map(str, statements(target, (-np.inf, np.inf))))
    return _over_repeats(study, headline), figures, [how, _standing(study), stated]


def _of_fit(study: Study) -> tuple[str, list[tuple[str, str]], list[str]]:
    scores, data = study.saved.scores, study.dataset
    if isinstance(scores, ChanceScores):
        return _of_chance(study, scores)
    headline = _(
        "The model {name} predicts “{target}” for {cases} with an expected error (RMSE) of {rmse}.",
        name=study.model.name,
        cases=data.new_cases,
        target=data.schema.target,
        rmse=_error(study, scores.rmse),
    )
    if logs := study.saved.log_scores:
        headline = _(
            "The model {name} predicts the logarithm of “{target}” for {cases} with an expected error (RMSE) "
            "of {rmse}, which is a factor of {factor}.",
            name=study.model.name,
            cases=data.new_cases,
            target=data.schema.target,
            rmse=number(logs.rmse, 3),
            factor=number(np.exp(logs.rmse), 3),
        )
    explained = _("Variation explained (R²)") + (" (ln)" if logs else "")
    figures = [
        _expected_error(study),
        (_("Mean absolute error"), _error(study, scores.mae)),
        *[(explained, fixed(study.saved.judged.r2, ".3f"))] * (not shows_r2_once(study)),
        (_("Typical 90% interval"), str(precision(data, study.saved))),
    ]
    sentences = [
        _(
            "{how} The target runs from {extent}.",
            how=_how_tested(study),
            extent=extent(map(data.schema.targets[0].shown, data.y)),
        ),
        _standing(study),
        disagreement(study),
        " ".join(map(str, statements(data.schema.targets[0], data.bounds))),
        *map(str, filter(None, [mistyped(study.evaluation)])),
    ]
    return _over_repeats(study, headline), figures, sentences


def _over_repeats(study: Study, headline: str) -> str:
    if not study.plan.repeats:
        return headline
    return _(
        "{headline} That is on the first split. Over {count} repeats, the {score} is {value}.",
        headline=headline,
        count=study.plan.settings.repeats,
        score=Measure.of(study).name,
        value=_ranking_score(study, study.saved),
    )


def _how_tested(study: Study) -> str:
    data, rows = study.dataset, int(np.isfinite(study.saved.out_of_fold).sum())
    if data.ordered:
        return _("These figures come from {rows:,} rows, each predicted from earlier rows only.", rows=rows)
    if data.structure.grouping:
        return _(
            "These figures come from {rows:,} rows in {count} groups. Each row was predicted by a fit that "
            "saw no row of its group. To get the error for further rows of a known group, use "
            "{setting.independent}.",
            rows=rows,
            count=len(np.unique(np.asarray(data.groups))),
        )
    return _("These figures come from {rows:,} rows, each predicted by a fit that never saw it.", rows=rows)


def _of_forecast(study: Forecast) -> tuple[str, list[tuple[str, str]], list[str]]:
    value, lower, upper = with_interval(
        *map(study.dataset.schema.targets[0].shown, study.forecast[["prediction", "lower", "upper"]].iloc[-1])
    )
    values = {"target": study.dataset.schema.target, "value": value, "lower": lower, "upper": upper}
    if corrected := study.saved.corrected:
        headline = _(
            "In the last row, “{target}” is estimated to be {value}, with a 90% interval from {lower} to "
            "{upper}.",
            **values,
        )
        errors: dict[str, AnyScores] = {
            _("With lab values"): corrected[0],
            _("The last lab value alone"): corrected[1],
        }
    else:
        headline = _(
            "At step {step}, “{target}” is forecast to be {value}, with a 90% interval from {lower} to "
            "{upper}.",
            step=study.model.horizon,
            **values,
        )
        errors = {
            _("Linear (ridge)"): study.results[LINEAR].scores,
            _("Persistence"): study.results[PERSISTENCE].scores,
        }
        if SEASONAL in study.results:
            errors[_("Seasonal naive")] = study.results[SEASONAL].scores
    figures = [
        (_("{name}, RMSE", name=title), _error(study, scores.rmse)) for title, scores in errors.items()
    ]
    basis = _(
        "These figures come from {count:,} forecasts by {name}, each made from earlier rows only.",
        count=int(np.isfinite(study.saved.out_of_fold).sum()),
        name=study.model.name,
    )
    comparisons = (
        (study.findings.checks.lab_values if corrected else study.findings.checks.beats_persistence),
        study.findings.checks.beats_ridge,
    )
    wins = [check.advice for check in comparisons if check.status == "pass"]
    if study.alarm and np.isfinite(chance := study.forecast["chance_so_far"].iloc[-1]):
        alarm = {"limit": study.alarm.label, "chance": chance_text(chance)}
        headline += " " + (
            _("The chance of a value {limit} by then is {chance}.", **alarm)
            if study.model.horizon
            else _("The chance that the present value is {limit} is {chance}.", **alarm)
        )
    coverage = _("Coverage of 90% interval"), fixed(study.saved.coverage, ".0%")
    return headline, [_expected_error(study), *figures, coverage], [basis, *map(str, wins + study.remarks)]


def _ranking_score(study: Study, result: Result) -> str:
    values = Measure.of(study).values(result.judged_rmses)
    unit = study.evaluation.scaled_target
    text = (
        number(unit.shown(values[0]), 3)
        if result.repeats is None
        else mean_and_sd(unit.scale * values, unit.suffix)
    )
    return text + (" (ln)" if result.log_scores else "")


def _standing(study: Study) -> str:
    best, *others = study.results.values()
    if best is not study.saved:
        value = _ranking_score(study, best)
        score = (
            _("a deviance of {value}", value=value)
            if study.dataset.is_event
            else _("an RMSE of {value}", value=value)
        )
        if study.saved.tied_with_best:
            return _(
                "{best} had {score}, but its lead over the saved model may be chance.",
                best=best.name,
                score=score,
            )
        return _("{best} did clearly better, with {score}.", best=best.name, score=score)
    count = len(study.results)
    if tied := [result.name for result in others if result.tied_with_best]:
        return _(
            "{name} is the best of {count} models, but its lead over {names} may be chance.",
            name=best.name,
            count=count,
            names=tied,
        )
    return _("{name} is clearly the best of {count} models.", name=best.name, count=count)
