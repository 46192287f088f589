"""`fewfit.compare`"""

from dataclasses import replace

from fewfit._utils.threads import serial_math
from fewfit.api.arrays import with_named_target
from fewfit.api.options import CompareOptions, taking
from fewfit.api.request import StudyRequest, make_settings
from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated
from fewfit.estimators.catalog import default_models
from fewfit.options import TableOptions, picked
from fewfit.runtime import collecting_notes, watching
from fewfit.study.folds import plan_fit
from fewfit.study.formulas import read_formulas, with_deviations
from fewfit.study.names import named_baselines, named_models
from fewfit.study.questions import ask
from fewfit.study.results import Study


@taking(CompareOptions)
def compare(options: CompareOptions) -> Study:
    """Cross-validate each model with its whole search inside each fold, then refit it on all rows.

    The keywords are the options of `fewfit fit`. What only you know is asked in `verdict.questions`. Until
    you answer, the likelier answer is assumed.

    Parameters
    ----------
    data : DataFrame, path, dict or array
        The table to fit.
    target : str, list of str, Series or array, optional
        The column to predict, or several, which are fitted on the same folds into one model. Or their values,
        as in compare(X, y), and then `test` may be a pair (X, y) too. The default is the last column of
        measurements.
    models : str, list or dict, optional
        The models to compare, of which the first is saved. A dict names fewfit estimators of your own, and
        may stand among the names: [{"mine": BPRegressor(8)}, "auto"]. The run sets their `random_state` and
        `n_jobs`, and `effort` sets any budget that you left at its default.
    against : str, list or dict, optional
        Baselines to run on the same folds: "svr", "gp", "random-forest", "boosting", "pls", or any
        scikit-learn regressor, which gets the inputs unscaled. A dict gives regressors their names.
        Partial least squares, "pls", runs unasked when inputs outnumber rows.
    """
    options = with_named_target(options)
    stated, terms, formula = Stated(**picked(options, TableOptions)), options.terms, options.formula
    names, own = named_models(options.models)
    settings = make_settings(
        options,
        models=names,
        own=own,
        against=named_baselines(options.against, own),
        repeats=options.repeats,
        terms=terms if terms is None or isinstance(terms, str) else ", ".join(terms),
        formulas=tuple(dict.fromkeys([formula] if isinstance(formula, str) else formula or ())),
        sd=options.sd,
    )
    request = StudyRequest("fit", options, settings)
    with watching(options.progress or (lambda event: None), options.cancel), serial_math():
        with collecting_notes() as notes:
            table, unseen = request.read()
            laws, implied = read_formulas(table, stated, settings)
            prepared = prepare(table, implied)
            if not (names or laws):
                settings = replace(
                    settings, models=tuple(default_models(settings.effort, prepared.dataset.is_designed))
                )
            plan = plan_fit(
                with_deviations(prepared.dataset, table, settings.sd), settings, unseen, stated.typo, laws
            )
            questions = ask(prepared.doubts, prepared.dataset, prepared.if_answered)
        recorded = vars(replace(stated, target=plan.dataset.schema.results))
        return request.run(replace(plan, notes=notes, questions=questions), recorded, lambda study: study)
