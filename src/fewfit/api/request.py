"""What `compare` and `forecast` share: reading the files, recording the command, running and saving."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from fewfit._utils.commands import as_options
from fewfit.api.options import RunOptions
from fewfit.data import Source, Table, as_raw, as_table
from fewfit.messages import InputError
from fewfit.options import declared
from fewfit.output.files import check_output
from fewfit.reading import RawTable
from fewfit.study.engine import run_plan
from fewfit.study.plan import Origin, Plan, hash_data
from fewfit.study.results import Study
from fewfit.study.settings import Settings

Result = TypeVar("Result", bound=Study)


def make_settings(options: RunOptions, **more: Any) -> Settings:
    """Make the settings of a run. `more` has those that the two commands read differently."""
    shared = {name: getattr(options, name) for name in declared(RunOptions) if name not in ("test", "png")}
    return Settings(**{name: value for name, value in shared.items() if value is not None} | more)


@dataclass(frozen=True, eq=False)
class StudyRequest:
    command: Literal["fit", "forecast"]
    options: RunOptions
    settings: Settings

    def __post_init__(self) -> None:
        if self.settings.holdout and self.options.test is not None:
            raise InputError("Give {setting.holdout} or {setting.test}, not both.")

    def read(self) -> tuple[Table, RawTable | None]:
        """Read the table to fit, and the cells of any test table."""
        test, reading = self.options.test, self.options.reading or {}
        return as_table(self.options.data, **reading), None if test is None else as_raw(test, **reading)

    def run(self, plan: Plan, stated: Mapping[str, object], finish: Callable[[Study], Result]) -> Result:
        """Run the plan and save it. Only what was `stated` is recorded, so a guess never passes for it."""
        data, test, out = self.options.data, self.options.test, self.options.out
        paths = (Path(source) for source in (data, test) if isinstance(source, str | os.PathLike))
        sources, schema = tuple(path.expanduser().resolve() for path in paths), plan.dataset.schema
        folder = out(schema.title) if callable(out) else out
        if folder is not None:
            folder = Path(folder).expanduser()
            is_tested, is_forecast = test is not None, self.command == "forecast"
            check_output(
                folder,
                plan.settings,
                sources,
                tested=is_tested,
                forecast=is_forecast,
                responses=len(schema.targets),
                png=self.options.png,
            )
        tested = None if test is None else _file_name(test, "test.csv")
        words = as_options(**stated, **self.options.reading or {}, test=tested) + plan.settings.arguments()
        command = ("fewfit", self.command, _file_name(data, "data.csv"), *words)
        origin = Origin(() if plan.settings.scripted else command, hash_data(plan.dataset), sources)
        result = finish(run_plan(replace(plan, origin=origin)))
        if folder is not None:
            result.save(folder, png=self.options.png)
        return result


def _file_name(source: Source, stand_in: str) -> str:
    """Name the file in the command. The user must first save a DataFrame under the stand-in."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else as_raw(source).name
    return f"./{name}" if name.startswith(("-", "$", "%")) else name or stand_in
