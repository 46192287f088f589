"""The methods paragraph, written from what was run, with its references."""

from fewfit.estimators.catalog import LINEAR, YARDSTICKS
from fewfit.forecasting.results import Forecast
from fewfit.messages import _
from fewfit.report.content import Folded, Section, section
from fewfit.study.evaluation import Result
from fewfit.study.results import Study

# Authors and year, title, and DOI.
_REFERENCES = {
    "stacking": ("Breiman L (1996)", "Stacked regressions", "10.1007/BF00117832"),
    "lm": (
        "Hagan MT, Menhaj MB (1994)",
        "Training feedforward networks with the Marquardt algorithm",
        "10.1109/72.329697",
    ),
    "bayes": ("MacKay DJC (1992)", "Bayesian interpolation", "10.1162/neco.1992.4.3.415"),
    "rbf": (
        "Moody J, Darken CJ (1989)",
        "Fast learning in networks of locally-tuned processing units",
        "10.1162/neco.1989.1.2.281",
    ),
    "pso": ("Kennedy J, Eberhart R (1995)", "Particle swarm optimization", "10.1109/ICNN.1995.488968"),
    "ssa": (
        "Xue J, Shen B (2020)",
        "A novel swarm intelligence optimization approach: sparrow search algorithm",
        "10.1080/21642583.2019.1708830",
    ),
    "ga": (
        "Holland JH (1992)",
        "Adaptation in Natural and Artificial Systems",
        "10.7551/mitpress/1090.001.0001",
    ),
    "surface": (
        "Box GEP, Wilson KB (1951)",
        "On the experimental attainment of optimum conditions",
        "10.1111/j.2517-6161.1951.tb00067.x",
    ),
    "extra-trees": (
        "Geurts P, Ernst D, Wehenkel L (2006)",
        "Extremely randomized trees",
        "10.1007/s10994-006-6226-1",
    ),
    "t test": (
        "Nadeau C, Bengio Y (2003)",
        "Inference for the generalization error",
        "10.1023/A:1024068626366",
    ),
    "conformal": (
        "Lei J, G'Sell M, Rinaldo A, Tibshirani RJ, Wasserman L (2018)",
        "Distribution-free predictive inference for regression",
        "10.1080/01621459.2017.1307116",
    ),
    "shapley": (
        "Štrumbelj E, Kononenko I (2014)",
        "Explaining prediction models and individual predictions with feature contributions",
        "10.1007/s10115-013-0679-x",
    ),
}


class _Citations(dict[str, str]):
    """Gives each source its number when it is first cited."""

    def __missing__(self, source: str) -> str:
        return self.setdefault(source, f"[{len(self) + 1}]")


def methods(study: Study) -> tuple[str, list[str]]:
    """The paragraph, and its numbered references."""
    cite, names = _Citations(), study.evaluation.problem.learners
    sentences = [
        _(
            "“{target}” was modelled from {inputs} inputs and {rows:,} rows with fewfit {version} (seed "
            "{seed}).",
            target=study.plan.dataset.schema.title,
            inputs=len(study.dataset.schema.inputs),
            rows=len(study.plan.dataset.y),
            version=study.plan.origin.versions["fewfit"],
            seed=study.plan.settings.seed,
        ),
        _validation(study),
        *(
            _model(study.results[name], cite, isinstance(study, Forecast))
            for name in names
            if name in study.results
        ),
        _("Models were compared by RMSE, with the corrected resampled t test {ref}.", ref=cite["t test"]),
        _(
            "The model {name} was chosen before any scoring, and refitted on all training rows. Its 90% "
            "prediction intervals were calibrated on out-of-fold errors, as in conformal prediction {ref}.",
            name=study.model.name,
            ref=cite["conformal"],
        ),
    ]
    if study.holdout:
        sentences.append(
            _("A further {rows:,} rows were kept from every fit, and scored once.", rows=len(study.holdout.y))
        )
    if study.findings.contributions:
        sentences.append(
            _("The inputs' contributions are sampled Shapley values {ref}.", ref=cite["shapley"])
        )
    if len(study.responses) > 1:
        sentences.append(
            _("Each response was fitted alone on the same folds. The sizes above are the first one's.")
        )
    paragraph = " ".join(sentences).replace("。 ", "。")
    return paragraph, [
        "{} {}. {}. doi:{}".format(number, *_REFERENCES[source]) for source, number in cite.items()
    ]


def methods_section(study: Study) -> Section:
    paragraph, references = methods(study)
    return section(
        _("Methods"), Folded(_("A paragraph for a thesis, with its references"), [paragraph, *references])
    )


def structure(result: Result) -> str:
    """The final fit's size, in words."""
    found, history = result.structure, result.history
    if members := [each["name"] for each in history.get("members", ()) if each["weight"]]:
        return _("a blend of {names}", names=members)
    if "layers" in found:
        layers = "-".join(map(str, found["layers"][0]))
        if found["networks"] > 1:
            return _(
                "the mean of {count} networks with layers of {layers}", count=found["networks"], layers=layers
            )
        return _("one network with layers of {layers}", layers=layers)
    if "units" in found:
        return _("{count} radial units", count=found["units"])
    if "terms" in history:
        return _("a polynomial of {count} terms", count=len(history["terms"]))
    return _("linear") if result.name == LINEAR else ""


def _validation(study: Study) -> str:
    data, folds = study.dataset, len(study.splits)
    if isinstance(study, Forecast):
        how = _(
            "Errors come from a backtest with a rolling origin, over {folds} periods and at a horizon of "
            "{horizon} steps. Each network learned what a linear model of lagged values missed.",
            folds=folds,
            horizon=study.model.horizon,
        )
    elif data.ordered:
        how = _(
            "Errors come from {folds} later periods, each predicted from the rows before it.", folds=folds
        )
    elif data.structure.grouping:
        how = _(
            "Errors come from {folds}-fold cross-validation by groups, and so hold for {cases}.",
            folds=folds,
            cases=data.new_cases,
        )
    else:
        how = _("Errors come from {folds}-fold cross-validation.", folds=folds)
    return how + " " + _("Scaling and every search were repeated inside each fold.")


def _model(result: Result, cite: _Citations, is_forecast: bool) -> str:
    if result.yardstick or result.name == LINEAR:
        return _yardstick(result, cite)
    if is_forecast:  # its learners wrap the estimators, whose own settings are not kept
        return _("{name} was fitted for each step.", name=result.name)
    values = {"name": result.name, "structure": structure(result)}
    settings, history = result.settings, result.history
    if "members" in history:
        return _(
            "{name} stacked Gaussian processes, regularised BP networks and polynomials {ref}, and ended as "
            "{structure}.",
            ref=cite["stacking"],
            **values,
        )
    if "trainings" in history:
        return _(
            "{name} ({structure}) took its starting weights from {search}, out of {count:,} tries, and was "
            "then trained by {trainer}.",
            search=_search(settings["search"], cite),
            count=history["trainings"],
            trainer=_trainer(settings["final_trainer"], cite),
            **values,
        )
    if "trainer" in settings:
        return _(
            "{name} ({structure}) was trained by {trainer}.",
            trainer=_trainer(settings["trainer"], cite),
            **values,
        )
    if "n_particles" in settings:
        return _(
            "{name} ({structure}) was tuned by a swarm of {n_particles} particles in {n_iterations} "
            "iterations {ref}.",
            ref=cite["pso"],
            **settings | values,
        )
    if "centres" in history:
        return _(
            "{name} ({structure}) had k-means centres and solved output weights {ref}.",
            ref=cite["rbf"],
            **values,
        )
    if "terms" in history:
        return _(
            "{name} ({structure}) was a response surface, by least squares {ref}.",
            ref=cite["surface"],
            **values,
        )
    return _("{name} was fitted with its own settings.", name=result.name)


def _yardstick(result: Result, cite: _Citations) -> str:
    if result.name in YARDSTICKS:
        return _(
            "{title} ({name}) from scikit-learn was tuned within each fold.",
            title=YARDSTICKS[result.name],
            name=result.name,
        )
    if result.name == "extra-trees":
        return _("Extremely randomised trees {ref} served as a yardstick.", ref=cite[result.name])
    if result.name == LINEAR:
        return _("Ridge regression served as the linear model.")
    return _("{name} served as a yardstick.", name=result.name)


def _trainer(name: str, cite: _Citations) -> str:
    if name == "gd":
        return _("gradient descent")
    if name == "lm":
        return _("the Levenberg-Marquardt method {ref}", ref=cite[name])
    return _("Bayesian regularisation {ref}", ref=cite[name])


def _search(name: str, cite: _Citations) -> str:
    if name == "restart":
        return _("random starts")
    titles = {
        "issa": _("an improved sparrow search under Bayesian optimisation"),
        "untuned-issa": _("an improved sparrow search"),
        "ssa": _("a sparrow search"),
        "ga": _("a genetic algorithm"),
        "pso": _("a particle swarm"),
    }
    return f"{titles[name]} {cite['ssa' if name.endswith('ssa') else name]}"
