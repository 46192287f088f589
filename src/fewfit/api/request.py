"""What `compare` and `forecast` share: reading the files, recording the command, running and saving."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from fewfit._utils.commands import as_options
from fewfit.data import Source, Table, as_raw, as_table
from fewfit.messages import InputError
from fewfit.output.files import check_output
from fewfit.reading import RawTable
from fewfit.study.engine import run_plan
from fewfit.study.names import named_baselines, named_models
from fewfit.study.plan import Origin, Plan, hash_data
from fewfit.study.results import Study
from fewfit.study.settings import Settings

Folder = str | os.PathLike[str] | Callable[[str], Path]
Result = TypeVar("Result", bound=Study)


def make_settings(
    models: Any,
    params: Mapping[str, Mapping[str, Any]] | None,
    folds: int | None,
    holdout: float | None,
    effort: str,
    seed: int,
    jobs: int | None,
    cluster: str | None,
    against: Any = (),
    terms: str | Sequence[str] | None = None,
    repeats: int = 1,
    formula: str | Sequence[str] | None = None,
    sd: str | None = None,
) -> Settings:
    """From the several ways in which a caller may write each."""
    names, own = named_models(models)
    return Settings(
        models=names,
        own=own,
        repeats=repeats,
        formulas=tuple(dict.fromkeys([formula] if isinstance(formula, str) else map(str, formula or ()))),
        sd=sd,
        params=params or {},
        folds=folds,
        holdout=holdout,
        effort=effort,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        against=named_baselines(() if against is None else against, own),
        terms=terms if terms is None or isinstance(terms, str) else ", ".join(terms),
    )


@dataclass(frozen=True, eq=False)
class StudyRequest:
    command: Literal["fit", "forecast"]
    data: Source
    test: Source | None
    reading: Mapping[str, Any]
    out: Folder | None
    settings: Settings
    png: bool

    def __post_init__(self) -> None:
        if self.settings.holdout and self.test is not None:
            raise InputError("Give {setting.holdout} or {setting.test}, not both.")

    def read(self) -> tuple[Table, RawTable | None]:
        """The table to fit, and the cells of any test table."""
        table = as_table(self.data, **self.reading)
        return table, None if self.test is None else as_raw(self.test, **self.reading)

    def run(self, plan: Plan, options: Mapping[str, object], finish: Callable[[Study], Result]) -> Result:
        """Only the user's own `options` are recorded, so that a guess never passes for one."""
        paths = (Path(source) for source in (self.data, self.test) if isinstance(source, str | os.PathLike))
        sources, schema = tuple(path.expanduser().resolve() for path in paths), plan.dataset.schema
        folder = self.out(schema.title) if callable(self.out) else self.out
        if folder is not None:
            folder = Path(folder).expanduser()
            is_tested, is_forecast = self.test is not None, self.command == "forecast"
            check_output(
                folder,
                plan.settings,
                sources,
                tested=is_tested,
                forecast=is_forecast,
                responses=len(schema.targets),
                png=self.png,
            )
        test = None if self.test is None else _file_name(self.test, "test.csv")
        words = as_options(**options, **self.reading, test=test) + plan.settings.arguments()
        command = ("fewfit", self.command, _file_name(self.data, "data.csv"), *words)
        origin = Origin(() if plan.settings.scripted else command, hash_data(plan.dataset), sources)
        result = finish(run_plan(replace(plan, origin=origin)))
        if folder is not None:
            result.save(folder, png=self.png)
        return result


def _file_name(source: Source, stand_in: str) -> str:
    """The file in the command. A DataFrame has none, so the user must first save it under the stand-in."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else as_raw(source).name
    return f"./{name}" if name.startswith(("-", "$", "%")) else name or stand_in
