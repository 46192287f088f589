"""The methods paragraph, written from what was run, with its references."""

from collections.abc import Iterator

import numpy as np

from fewfit._utils.formatting import some
from fewfit.estimators.catalog import FORECASTERS, make_estimator
from fewfit.estimators.references import (
    BOX_COX,
    CONFORMAL_PREDICTION,
    CORRECTED_T_TEST,
    SHAPLEY_VALUES,
    TOBIT,
    VOLATILITY_UPDATING,
    citing,
)
from fewfit.forecasting.results import Forecast
from fewfit.messages import _
from fewfit.report.content import Folded, Section, section
from fewfit.report.repeats import how_repeated
from fewfit.study.repeats import holdout_varies
from fewfit.study.results import Study

_MOST_NAMED = 10  # inputs


def methods(study: Study) -> tuple[str, list[str]]:
    """The paragraph, and its numbered references."""
    with citing() as cited:
        paragraph = " ".join(_sentences(study)).replace("。 ", "。")
        return paragraph, [reference.entry for reference in cited]


def _sentences(study: Study) -> list[str]:
    results = (study.results[name] for name in study.evaluation.problem.learners if name in study.results)
    sentences = [
        _data(study),
        _validation(study),
        *_results(study),
        *(str(result.description.method) for result in results),
        *_comparison(study),
    ]
    if isinstance(study, Forecast) and study.model.adaptation:
        sentences.append(
            _("The intervals were scaled by the size of recent errors {ref}.", ref=VOLATILITY_UPDATING)
        )
    for name in FORECASTERS.keys() & study.models.keys():
        sentences.append(str(make_estimator(name).method(name, study.models[name].pretrained)))
    if study.plan.repeats:
        sentences.append(how_repeated(study))
        sentences.append(
            _(
                "Scores are given as mean ± standard deviation over the repeats, and models were ranked by "
                "the mean. For the t test, each row's squared error was first averaged over the repeats. The "
                "final model is that of the first repeat."
            )
        )
    if study.holdout and study.plan.repeats:
        sentences.append(
            _(
                "In each repeat, about {rows:,} further rows were held out, and scored at its end.",
                rows=len(study.holdout.y),
            )
            if holdout_varies(study.plan)
            else _(
                "A further {rows:,} rows were held out of every fit, and scored at the end of each repeat.",
                rows=len(study.holdout.y),
            )
        )
    elif study.holdout:
        sentences.append(
            _(
                "A further {rows:,} rows were held out of every fit, and scored once.",
                rows=len(study.holdout.y),
            )
        )
    if study.findings.contributions:
        sentences.append(_("The inputs' contributions are sampled Shapley values {ref}.", ref=SHAPLEY_VALUES))
    if len(study.responses) > 1:
        sentences.append(
            _(
                "Each response was fitted separately, on the same folds. The model sizes above are those "
                "for the first response."
            )
        )
    return sentences


def _comparison(study: Study) -> Iterator[str]:
    are_events = [each.dataset.is_event for each in study.each()]
    if not all(are_events):
        yield _(
            "Models were compared by their RMSE over all tested rows. The ratio of two models' errors was "
            "tested by a paired t test, with its variance corrected for shared training rows {ref}.",
            ref=CORRECTED_T_TEST,
        )
        yield _(
            "The 90% prediction intervals were calibrated on out-of-fold errors, as in conformal prediction "
            "{ref}.",
            ref=CONFORMAL_PREDICTION,
        )
    if any(are_events):
        yield _(
            "Predicted probabilities were compared by their mean binomial deviance over all tested rows, "
            "with the Brier score and the area under the ROC curve (AUC) beside it. The ratio of two "
            "deviances was tested by a paired t test, corrected for shared training rows {ref}. The 90% "
            "interval of each probability comes from the posterior of the logistic regressions.",
            ref=CORRECTED_T_TEST,
        )
    yield (
        _(
            "The model {name} was chosen before any scoring, and refitted on all training rows.",
            name=study.model.name,
        )
        if study.is_chosen_beforehand
        else _(
            "The model {name} was chosen after the comparison, so its score may be a little flattering. It "
            "was refitted on all training rows.",
            name=study.model.name,
        )
    )


def _data(study: Study) -> str:
    values = {
        "target": study.plan.dataset.schema.label,
        "rows": len(study.plan.dataset.y),
        "version": study.plan.origin.versions["fewfit"],
        "seed": study.plan.settings.seed,
    }
    if isinstance(study, Forecast):
        return _(
            "“{target}” was modelled from the recent values of {names}, on {rows:,} rows, with fewfit "
            "{version} (seed {seed}).",
            names=some(study.dataset.schema.names, _MOST_NAMED),
            **values,
        )
    return _(
        "“{target}” was modelled from {inputs} inputs and {rows:,} rows with fewfit {version} (seed {seed}).",
        inputs=len(study.dataset.schema.inputs),
        **values,
    )


def _results(study: Study) -> Iterator[str]:
    """Say how the responses were learned, if not as exact numbers on a plain scale."""
    for each in () if isinstance(study, Forecast) else study.each():
        data, predictor = each.dataset, each.saved.predictor
        if data.is_event:
            yield _(
                "The probability that {outcome} was modelled through a logit link. In each fold, every model "
                "was fitted to working log odds from a blend of Bayesian logistic kernel regressions, so "
                "that ridge regression amounts to penalised logistic regression.",
                outcome=data.schema.targets[0].outcome,
            )
            continue
        if each.saved.learned_logs:
            yield _("“{target}” was learned and scored as its natural logarithm.", target=data.schema.target)
        if count := np.count_nonzero(data.limit_sides):
            yield _(
                "{count} values of “{target}” were censored. In each fold, they were replaced by their "
                "conditional means under a Bayesian Tobit model {ref}.",
                count=count,
                target=data.schema.target,
                ref=TOBIT,
            )
        if predictor and not (scale := predictor.errors.scale).is_plain:
            yield _(
                "The errors of “{target}” were modelled on a Box-Cox scale {ref} with the power {power:g}.",
                target=data.schema.target,
                ref=BOX_COX,
                power=scale.power,
            )


def methods_section(study: Study) -> Section:
    paragraph, references = methods(study)
    return section(
        _("Methods"), Folded(_("A paragraph for a thesis, with its references"), [paragraph, *references])
    )


def _cross_validation(study: Study) -> str:
    """Describe the splits themselves, and not what was asked for."""
    data, folds, blocks = study.dataset, len(study.splits), study.dataset.splitter.blocks
    is_one_out = all(len(set(blocks[test])) == 1 for _train, test in study.splits)
    has_repeats = blocks.max() + 1 < len(blocks)
    if data.structure.grouping and is_one_out:
        how = _(
            "Errors were estimated by leaving out one of {folds} groups at a time, and so apply to {cases}.",
            folds=folds,
            cases=data.new_cases,
        )
    elif data.structure.grouping:
        how = _(
            "Errors were estimated by grouped {folds}-fold cross-validation, and so apply to {cases}.",
            folds=folds,
            cases=data.new_cases,
        )
    elif is_one_out and has_repeats:
        how = _(
            "Errors were estimated by leaving out one setting at a time with all its repeats, in {folds} "
            "folds.",
            folds=folds,
        )
    elif is_one_out:
        how = _("Errors were estimated by leave-one-out cross-validation, in {folds} folds.", folds=folds)
    elif has_repeats:
        how = _(
            "Errors were estimated by {folds}-fold cross-validation, with the repeats of a setting in one "
            "fold.",
            folds=folds,
        )
    else:
        how = _("Errors were estimated by {folds}-fold cross-validation.", folds=folds)
    if singly := sum(blocks[test[0]] in blocks[train] for train, test in study.splits):
        how += " " + _(
            "In {count} of these folds only one repeat was left out, because the design needs that setting.",
            count=singly,
        )
    if unscored := int(np.isnan(study.saved.out_of_fold).sum()):
        how += " " + _("Rows that were trained on but not scored: {count}.", count=unscored)
    return how


def _validation(study: Study) -> str:
    data, folds = study.dataset, len(study.splits)
    if isinstance(study, Forecast):
        how = _(
            "Errors were estimated by a backtest with a rolling origin, over {folds} periods and at a "
            "horizon of {horizon} steps.",
            folds=folds,
            horizon=study.model.horizon,
        )
    elif data.ordered:
        how = _(
            "Errors were estimated on {folds} later periods, each predicted from the rows before it.",
            folds=folds,
        )
    else:
        how = _cross_validation(study)
    return how + " " + _("Scaling and every search were repeated inside each fold.")
