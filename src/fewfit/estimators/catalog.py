"""Every model, by name. A new model is one entry here. This loads no numerical library, so help is quick."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, Literal

from fewfit.messages import InputError, Message

EFFORTS = ("quick", "normal", "thorough")
LINEAR = "ridge"
SURFACE = "quadratic"
FORMULA, CORRECTED = "formula", "formula-plus"
PERSISTENCE, SEASONAL = "persistence", "seasonal-naive"  # the baselines of a forecast
FOR_SPECTRA = "pls"  # the baseline that runs unasked when inputs outnumber rows

# Called with `ordered`, `random_state` and `n_jobs`. The result has `fit(Z, y, groups)` and `predict(Z)`.
Maker = Callable[..., Any]
Form = Literal["line", "surface", "law", "log-law", "flexible"]  # the functions that a model can follow


@dataclass(frozen=True)
class Entry:
    estimator: Callable[..., Any]
    about: Message  # one line, for someone who is choosing
    cost: float = 1  # roughly. It decides the order of fits and their share of the cores, never a result.
    budgets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by effort; counts, never times
    usual_at: tuple[str, ...] = ()  # the efforts at which it runs without being named
    compiles: bool = True
    monotone: bool = False  # whether it can be held to stated directions
    blends: bool = False  # whether it is fewfit's own blend, which for a forecast has members of its own
    needs: tuple[str, ...] = ()  # the packages of an extra
    control: str = ""  # the model that spends as much without its search
    form: Form = "flexible"
    forecasts: bool = True

    @property
    def is_installed(self) -> bool:
        return all(map(find_spec, self.needs))

    def make(self, name: str, effort: str, /, **params: Any) -> Any:
        """Return a checked, unfitted estimator. `n_jobs` is ignored by those that run on one thread."""
        estimator = self.estimator(**self.budgets.get(effort, {}))
        known = estimator.get_params()
        if unknown := sorted(params.keys() - known.keys() - {"n_jobs"}):
            raise InputError(
                "{name} has no parameter {unknown}. It has: {known}.",
                name=name,
                unknown=unknown,
                known=list(known),
            )
        estimator.set_params(**{key: value for key, value in params.items() if key in known}).check_params()
        return estimator


def _lazily(name: str, **fixed: Any) -> Callable[..., Any]:
    return partial(_imported, name, **fixed)


def _imported(name: str, /, **params: Any) -> Any:
    return resolve_name(f"fewfit.estimators.{name}")(**params)


_SPARROW_BUDGETS: dict[str, dict[str, Any]] = {
    "quick": {"n_trials": 5, "population": (6, 12), "n_iterations": (4, 8), "n_members": 8},
    "thorough": {"n_trials": 30, "population": (20, 50), "n_iterations": (30, 80)},
}


def _searched_bp(search: str, about: Message, usual_at: tuple[str, ...] = ()) -> Entry:
    estimator, control = _lazily("bayes_issa_bp:BayesISSABPRegressor", search=search), "restart-bp"
    return Entry(
        estimator, about, 100, _SPARROW_BUDGETS, usual_at, control="" if search == "restart" else control
    )


MODELS = {
    "auto": Entry(
        _lazily("auto:AutoRegressor"),
        Message("Blends the models that suit your data. Recommended."),
        cost=100,
        budgets={"quick": {"n_folds": 3}, "thorough": {"n_folds": 10}},
        usual_at=EFFORTS,
        monotone=True,
        blends=True,
    ),
    "bp": Entry(
        _lazily("bp:BPRegressor"), Message("The classic back-propagation network. Fast."), usual_at=EFFORTS
    ),
    "rbf": Entry(
        _lazily("rbf:RBFRegressor"),
        Message("A radial basis function network. Fast."),
        usual_at=EFFORTS,
        compiles=False,
    ),
    "pso-rbf": Entry(
        _lazily("pso_rbf:PSORBFRegressor"),
        Message("An RBF network tuned by a particle swarm."),
        cost=30,
        budgets={
            "quick": {"n_particles": 12, "n_iterations": 24},
            "thorough": {"n_particles": 30, "n_iterations": 100},
        },
        usual_at=EFFORTS,
    ),
    "bayes-issa-bp": _searched_bp(
        "issa", Message("A BP network tuned by Bayesian and sparrow search."), EFFORTS
    ),
    "issa-bp": _searched_bp("untuned-issa", Message("The same budget spent on one improved sparrow search.")),
    "ssa-bp": _searched_bp("ssa", Message("The same budget spent on a plain sparrow search.")),
    "pso-bp": _searched_bp("pso", Message("The same budget spent on a particle swarm.")),
    "ga-bp": _searched_bp("ga", Message("The same budget spent on a genetic algorithm.")),
    "restart-bp": _searched_bp(
        "restart", Message("The same budget spent on random restarts, as a control."), ("thorough",)
    ),
    SURFACE: Entry(
        _lazily("quadratic:QuadraticRegressor"),
        Message("A response surface, with its equation and ANOVA."),
        compiles=False,
        form="surface",
    ),
    FORMULA: Entry(
        _lazily("formula_regressor:FormulaRegressor"),
        Message("Your own formula. If you give none, it finds a short one."),
        cost=10,
        compiles=False,
        forecasts=False,
    ),
    CORRECTED: Entry(
        _lazily("formula_regressor:FormulaRegressor", corrected=True),
        Message("Your formula, plus what auto learns of its errors."),
        cost=100,
        forecasts=False,
    ),
    LINEAR: Entry(_lazily("ridge:RidgeRegressor"), Message("A linear model."), compiles=False, form="line"),
}
# These only forecast, and blend in the pretrained `member()` of their estimator.
FORECASTERS = {
    "auto-chronos": Entry(
        _lazily("chronos:ChronosOptions"),
        Message("auto with the pretrained Chronos-2 as a member. It downloads 480 MB, once."),
        cost=100,
        blends=True,
        needs=("chronos", "torch"),
    )
}
# The usual tools that a run can be compared with. None of them can be saved.
BASELINES = {
    "svr": Message("Support vector regression"),
    "gp": Message("Gaussian process"),
    "random-forest": Message("Random forest"),
    "boosting": Message("Gradient boosting"),
    FOR_SPECTRA: Message("Partial least squares"),
}


def baseline_form(name: str) -> Form:
    return "line" if name == FOR_SPECTRA else "flexible"


def default_models(effort: str, designed: bool = False) -> list[str]:
    """What is compared when the user names nothing. The first is the one that is saved."""
    return [
        name for name, entry in MODELS.items() if effort in entry.usual_at or (designed and name == SURFACE)
    ]


def find_entry(name: str) -> Entry:
    if name in BASELINES:
        raise InputError(
            "{name} is a baseline, which cannot be saved. Give it in {setting.against}.", name=name
        )
    if not (entry := MODELS.get(name) or FORECASTERS.get(name)):
        raise InputError("There is no model {name}. Choose from: {names}.", name=name, names=list(MODELS))
    return entry


def make_estimator(name: str, effort: str = "normal", **params: Any) -> Any:
    return find_entry(name).make(name, effort, **params)
