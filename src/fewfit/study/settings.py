"""What a run was asked to do, and the command that asks for it again."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, count
from typing import Any

from fewfit._utils.commands import as_options
from fewfit.estimators.catalog import (
    BASELINES,
    CORRECTED,
    EFFORTS,
    FOR_SPECTRA,
    FORECASTERS,
    FORMULA,
    LINEAR,
    MODELS,
    SURFACE,
    Entry,
    Maker,
    default_models,
    find_entry,
)
from fewfit.estimators.formula.named import named_law
from fewfit.messages import InputError, Message, Setting

# The study sets these for every model, from the setting named.
SHARED_PARAMS = {"random_state": "seed", "n_jobs": "jobs", "ordered": "ordered"}
SHARED_PARAMS |= {"bounds": "bounds", "monotone": "rises", "categories": "category", "terms": "terms"}

USUAL_FOLDS = 5  # scikit-learn's default
MOST_REPEATS = 100  # a choice: the mean's own error is then a tenth of the SD
MOST_FORMULAS = 20  # a stated limit
_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Settings:
    """A run's settings, checked when made so that no fit comes before a mistake. The first model is saved."""

    models: tuple[str, ...] = ()  # none means the effort's usual ones
    params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by model, then by parameter
    folds: int | None = None  # None leaves it to the plan
    holdout: float | None = None
    effort: str = "normal"
    seed: int = 0
    jobs: int | None = None
    cluster: str | None = None
    against: Mapping[str, Any] = field(default_factory=dict)  # by name: a regressor, or None for one of ours
    terms: str | None = None  # of the response surface
    repeats: int = 1  # of the whole comparison, each on a split of its own
    own: Mapping[str, Entry] = field(default_factory=dict)  # those of `models` that the user set up in Python
    formulas: tuple[str, ...] = ()  # as the user wrote them
    sd: str | None = None  # the column that weights their rows

    def __post_init__(self) -> None:
        if self.effort not in EFFORTS:
            raise InputError("{setting.effort} must be one of {names}.", names=list(EFFORTS))
        if self.folds is not None and self.folds < 2:
            raise InputError(
                "{setting.folds} must be a whole number of at least 2, not {value}.", value=self.folds
            )
        if not 0 <= self.seed < 2**32:
            raise InputError("{setting.seed} must be a whole number from 0 to {most}.", most=2**32 - 1)
        if not 1 <= self.repeats <= MOST_REPEATS:
            raise InputError(
                "{setting.repeats} must be a whole number from 1 to {most}, not {value}. Ten is usual.",
                most=MOST_REPEATS,
                value=repr(self.repeats),
            )
        if self.jobs == 0:
            raise InputError("{setting.jobs} must be a number of cores, or -1 for all of them.")
        if self.holdout is not None and not 0 <= self.holdout <= 0.5:
            raise InputError(
                "{setting.holdout} is the share of rows to set aside, from 0 to 0.5, not {value}.",
                value=self.holdout,
            )
        if len(self.formulas) > MOST_FORMULAS:
            raise InputError("A run takes up to {most} formulas.", most=MOST_FORMULAS)
        laws = list(self.laws)
        models = [
            *(self.models or (["auto"] if laws else default_models(self.effort))),
            *[SURFACE] * bool(self.terms),
        ]
        if laws:  # they stand in the place of `formula`, or else first
            at = next((at for at, name in enumerate(models) if name in (FORMULA, *laws)), 0)
            models = [*models[:at], *laws, *(name for name in models[at:] if name != FORMULA)]
        elif CORRECTED in models:
            raise InputError("{name} needs {setting.formula}.", name=CORRECTED)
        elif FORMULA in models:  # to show what a short formula loses
            models.append("auto")
        object.__setattr__(self, "models", tuple(dict.fromkeys(models)))
        self._check_params()
        if unknown := [name for name, own in self.against.items() if own is None and name not in BASELINES]:
            raise InputError(
                "There is no baseline {name}. Choose from: {names}.", name=unknown[0], names=list(BASELINES)
            )

    def _check_params(self) -> None:
        for name, params in self.params.items():
            if name not in self.models:
                raise InputError(
                    "{setting.params} names {name}, which is not among the models of this run: {names}.",
                    name=name,
                    names=self.models,
                )
            for key in SHARED_PARAMS.keys() & params.keys():
                raise InputError("Use {option} to set {name}.", option=Setting(SHARED_PARAMS[key]), name=key)
        for make in self.makers().values():
            make()

    @property
    def saved(self) -> str:
        return self.models[0]

    @property
    def laws(self) -> dict[str, str]:
        """The formulas by their models' names. A named law keeps its name."""
        found: dict[str, str] = {}
        for text in self.formulas:
            stem = named[0] if (named := named_law(text)) else FORMULA
            found[
                next(name for name in chain([stem], (f"{stem}-{n}" for n in count(2))) if name not in found)
            ] = text
        return found

    @property
    def holdout_title(self) -> Message:
        return Message("Holdout") if self.holdout else Message("Test table")

    @property
    def seeds(self) -> list[int]:
        """A seed for each repeat. They count on, so that a plain run with that seed gives the same scores."""
        return [(int(self.seed) + repeat) % 2**32 for repeat in range(self.repeats)]

    @property
    def entries(self) -> dict[str, Entry]:
        """Every model that this run can save: ours in the catalog's order, and then the user's own."""
        own = {name: _with_formula(FORMULA, text) for name, text in self.laws.items()} | dict(self.own)
        if self.formulas:
            own[CORRECTED] = _with_formula(CORRECTED, self.formulas[0])
        found = {name: own.get(name) or find_entry(name) for name in (*self.models, LINEAR)}
        return {name: found[name] for name in (*MODELS, *FORECASTERS, *own) if name in found}

    @property
    def scripted(self) -> list[str]:
        """The models that hold objects of the user's script, which no command can name."""
        return [
            name
            for name in self.models
            if name in self.own or any(map(callable, self.params.get(name, {}).values()))
        ]

    def makers(self) -> dict[str, Maker]:
        entries = self.entries
        return {
            name: partial(entries[name].make, name, self.effort, **self.params.get(name, {}))
            for name in self.models
        }

    def baselines(self, is_wide: bool) -> dict[str, Maker]:
        against = {**self.against, FOR_SPECTRA: None} if is_wide else self.against
        if not against:
            return {}
        from fewfit.estimators.baselines import Baseline, UserRegressor  # slow to import, and seldom needed

        return {
            name: partial(Baseline, name) if own is None else partial(UserRegressor, own)
            for name, own in against.items()
        }

    def arguments(self) -> list[str]:
        """The options that decide the result. --jobs and --cluster do not."""
        given = {
            "models": ",".join(self.models),
            "params": self.params,
            "folds": self.folds,
            "terms": self.terms,
            "formula": list(self.formulas),
            "sd": self.sd,
            "repeats": self.repeats if self.repeats > 1 else None,
        }
        against = ",".join(name for name, own in self.against.items() if own is None) or None
        return as_options(
            **given, against=against, holdout=self.holdout or None, effort=self.effort, seed=self.seed
        )


def _with_formula(name: str, text: str) -> Entry:
    return replace(MODELS[name], estimator=partial(MODELS[name].estimator, formula=text), form="law")


def parse_value(text: str) -> Any:
    """Read a parameter's value as it is typed: a number, a word, or a list such as 8,4."""
    try:
        return ast.literal_eval(text)
    except (SyntaxError, TypeError, ValueError):
        return _WORDS.get(text.lower(), text)
