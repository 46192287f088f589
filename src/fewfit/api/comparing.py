"""`fewfit.compare`"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from threading import Event
from typing import Any

from fewfit._utils.threads import serial_math
from fewfit.api.request import Folder, StudyRequest, make_settings
from fewfit.data import Source
from fewfit.data.preparation import prepare
from fewfit.data.schema import Limits
from fewfit.data.statements.flagged import Flagged
from fewfit.data.statements.stated import ByResponse, Stated
from fewfit.data.tables.table import Blank, MissingCodes
from fewfit.estimators.catalog import default_models
from fewfit.runtime import Progress, collecting_notes, watching
from fewfit.study.folds import plan_fit
from fewfit.study.formulas import read_formulas, with_deviations
from fewfit.study.names import named_models
from fewfit.study.questions import ask
from fewfit.study.results import Study


def compare(
    data: Source,
    target: str | Sequence[str] | None = None,
    *,
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    settable: str | Sequence[str] = (),
    measured: str | Sequence[str] = (),
    time: str | None = None,
    ordered: bool = False,
    unordered: bool = False,
    group: str | Sequence[str] | None = None,
    ungrouped: bool = False,
    independent: bool = False,
    category: str | Sequence[str] = (),
    block: str | Sequence[str] = (),
    log: str | Sequence[str] = (),
    missing: Mapping[str, MissingCodes] | None = None,
    blank: Mapping[str, Blank] | None = None,
    typo: Mapping[str, MissingCodes] | None = None,
    censored: Flagged | None = None,
    undetected: Flagged | None = None,
    event: ByResponse = None,
    trials: ByResponse = None,
    bounds: Mapping[str, Limits] | None = None,
    rises: str | Sequence[str] = (),
    falls: str | Sequence[str] = (),
    models: str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]] = (),
    terms: str | Sequence[str] | None = None,
    formula: str | Sequence[str] | None = None,
    sd: str | None = None,
    against: Any = (),
    params: Mapping[str, Mapping[str, Any]] | None = None,
    folds: int | None = None,
    holdout: float | None = None,
    test: Source | None = None,
    repeats: int = 1,
    effort: str = "normal",
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    reading: Mapping[str, Any] | None = None,
    out: Folder | None = None,
    png: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
) -> Study:
    """Cross-validate each model with its whole search inside each fold, then refit it on all rows.

    The parameters that are not listed here are the options of `fewfit fit`, under the same names.
    What only you know is listed in `verdict.questions`. Until you answer, the likelier answer is assumed.

    Parameters
    ----------
    data, test : DataFrame or path
        The table to fit, and a second one that is scored once at the end.
    target : str or list of str, optional
        The response, or several, which are fitted on the same folds into one model.
    missing : dict, optional
        Numbers that stand for no reading, such as {"temp": [999]}. An empty list says that all are real.
    blank : dict, optional
        What an empty cell stands for, such as {"fibre": 0}. "unknown" says that it is a missing value.
    typo : dict, optional
        Mistyped values to leave out, such as {"yield": [853]}. An empty list says that all are real.
    event : value or dict, optional
        The value of a pass or fail whose chance is predicted, or the word that marks a failed run among
        numbers. A dict gives it by response. By default it is a pass, yes, TRUE or 1.
    trials : str, int or dict, optional
        The column, or the number, of the trials that the target is a count of.
    censored, undetected : dict or str, optional
        A column of flags, and the flag of the rows whose true result lies above, or below, the number given.
        Write {"status": 0} or "status=0". To name one of several responses, write {"life=status": 0}.
    log : str or list of str, optional
        The inputs and responses that are on a log scale.
    bounds : dict, optional
        Limits that a response cannot pass, such as {"conversion": (0, 100)}. None leaves an end open.
    models : str, list or dict, optional
        The models to compare, of which the first is saved. A dict names fewfit estimators of your own, and
        may stand among the names: [{"mine": BPRegressor(8)}, "auto"]. The run sets their `random_state` and
        `n_jobs`, and `effort` sets any budget that you left at its default.
    repeats : int, default=1
        Run the comparison on so many splits, and rank by the mean. `Study.repeats` has each one's scores.
        The saved model and its verdict are those of the first.
    terms : str or list of str, optional
        The terms of the model "quadratic", which then runs: "linear", "interactions", "full", "backward", or
        a list such as "temp, time, temp*time, temp^2".
    formula : str or list of str, optional
        Formulas to fit, such as "qmax*K*Ce/(1 + K*Ce)", or laws by name, such as "langmuir". The first is
        saved, and `auto` runs beside them. `Study.parameters` has their parameters.
    sd : str, optional
        The column of each row's standard deviation, which weights a formula's fit.
    against : str, list or dict, optional
        Baselines to run on the same folds: "svr", "gp", "random-forest", "boosting", "pls", or any
        scikit-learn regressor, which gets the inputs unscaled. A dict gives regressors their names.
        Partial least squares, "pls", runs unasked when inputs outnumber rows.
    params : dict, optional
        Estimator parameters by model, such as {"pso-rbf": {"n_particles": 50}}.
    reading : dict, optional
        `read_table`'s options for the files, such as {"sheet": "trials"}.
    out : path or callable, optional
        A folder to save in, or a function that names one for the target. Unlike a later `Study.save`, it is
        checked before any fitting.
    png : bool
        Whether `out` gets each figure as a PNG too, at 300 dpi. It always gets the SVGs.
    progress : callable, optional
        Gets each `fewfit.study.Progress` event, in the calling thread.
    cancel : threading.Event, optional
        Set it from any thread, and the run raises `fewfit.runtime.Cancelled`.
    """
    stated = Stated(
        target=target,
        inputs=inputs,
        ignore=ignore,
        settable=settable,
        measured=measured,
        category=category,
        block=block,
        log=log,
        time=time,
        ordered=ordered,
        unordered=unordered,
        group=group,
        ungrouped=ungrouped,
        independent=independent,
        missing=missing,
        blank=blank,
        typo=typo,
        censored=censored,
        undetected=undetected,
        event=event,
        trials=trials,
        bounds=bounds,
        rises=rises,
        falls=falls,
    )
    settings = make_settings(
        models, params, folds, holdout, effort, seed, jobs, cluster, against, terms, repeats, formula, sd
    )
    request = StudyRequest("fit", data, test, reading or {}, out, settings, png)
    with watching(progress or (lambda event: None), cancel), serial_math():
        with collecting_notes() as notes:
            table, unseen = request.read()
            laws, implied = read_formulas(table, stated, settings)
            prepared = prepare(table, implied)
            if not (named_models(models)[0] or laws):
                settings = replace(
                    settings, models=tuple(default_models(effort, prepared.dataset.is_designed))
                )
            plan = plan_fit(
                with_deviations(prepared.dataset, table, settings.sd), settings, unseen, stated.typo, laws
            )
            questions = ask(prepared.doubts, prepared.dataset, prepared.if_answered)
        options = vars(replace(stated, target=plan.dataset.schema.results))
        return request.run(replace(plan, notes=notes, questions=questions), options, lambda study: study)
