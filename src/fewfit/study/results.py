"""What a run found, as plain data. The terminal, the files, the report and the app only show this."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from fewfit._utils.arguments import checked
from fewfit._utils.display import Displayed, output
from fewfit.data import Dataset, Split
from fewfit.messages import Message
from fewfit.models import Model, Verdict
from fewfit.reading.names import find_column
from fewfit.study.evaluation import Evaluation, Result
from fewfit.study.explanation import Contour, Contributions
from fewfit.study.judging import Checks
from fewfit.study.level_means import LevelMeans
from fewfit.study.plan import Plan
from fewfit.study.sensitivity import Curve, Influence

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Findings:
    """What was found for one response, with the saved model."""

    steps: Sequence[Evaluation]  # a table has one
    checks: Checks
    verdict: Verdict
    influences: tuple[Influence, ...]  # every input, the most important first
    remarks: list[Message]  # anything unusual about the results
    curves: tuple[Curve, ...] = ()  # of the important inputs, in the same order
    contributions: Contributions | None = None
    contours: tuple[Contour, ...] = ()
    level_means: tuple[LevelMeans, ...] = ()  # of an orthogonal array


@dataclass(frozen=True, eq=False, repr=False)
class Study(Displayed):
    """The result of `compare`.

    The properties describe the first response, which is usually the only one, and a forecast's last step.
    `only(name)` gives them for another response. `verdict` and `checks` are those of the worst response.

    Attributes
    ----------
    plan : Plan
        The data, its splits, the settings, and the command that repeats the run.
    responses : dict of Findings
        By the response's name.
    models : dict of Model
        Every model that can be saved, each with its own intervals and verdict.
    failures : dict of Message
        Why a model has no result.
    """

    plan: Plan
    responses: dict[str, Findings]
    models: dict[str, Any]
    failures: dict[str, Message]

    @property
    def is_chosen_beforehand(self) -> bool:
        """Say whether `model` is the first that was asked for, and not one that was picked by its score."""
        return self.saved.name == next(iter(self.models))

    def only(self, name: str) -> Self:
        """Return the study of one response.

        Parameters
        ----------
        name : str
            The response.
        """
        name = find_column(self.responses, name)
        if len(self.responses) == 1:
            return self
        models = {kind: model.only(name) for kind, model in self.models.items()}
        return replace(self, responses={name: self.responses[name]}, models=models)

    def each(self) -> list[Self]:
        return list(map(self.only, self.responses))

    @property
    def remarks(self) -> list[Message]:
        """Anything unusual about the results."""
        said = [
            Message("{name} could not be fitted, and is left out. {reason}", name=name, reason=reason)
            for name, reason in self.failures.items()
        ]
        if len(self.responses) == 1:
            return said + self.findings.remarks
        pairs = ((name, remark) for name, each in self.responses.items() for remark in each.remarks)
        return said + [Message("{title}: {advice}", title=name, advice=remark) for name, remark in pairs]

    @property
    def model(self) -> Model:
        """The model to use: the first that was asked for."""
        return self.models[self.saved.name]

    @property
    def notes(self) -> list[Message]:
        return [*self.plan.notes, *self.remarks]

    @property
    def findings(self) -> Findings:
        return next(iter(self.responses.values()))

    @property
    def verdict(self) -> Verdict:
        """The verdict of the first response that has the worst grade."""
        return self.model.verdict

    @property
    def checks(self) -> Checks:
        """The checks behind `verdict`: those of the response with its grade that fails the most."""
        worst = (each.checks for each in self.responses.values() if each.verdict.grade == self.verdict.grade)
        return max(worst, key=lambda checks: len(checks.failed()))

    @property
    def evaluation(self) -> Evaluation:
        return self.findings.steps[-1]

    @property
    def dataset(self) -> Dataset:
        return self.evaluation.problem.dataset

    @property
    def splits(self) -> list[Split]:
        return self.evaluation.problem.splits

    @property
    def holdout(self) -> Dataset | None:
        return self.evaluation.problem.holdout

    @property
    def results(self) -> dict[str, Result]:
        return self.evaluation.results

    @property
    def saved(self) -> Result:
        return self.evaluation.saved

    @property
    def leaderboard(self) -> pd.DataFrame:
        """One row for each model, the best first."""
        rows = {name: result.figures() for name, result in self.results.items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    @property
    def repeats(self) -> pd.DataFrame | None:
        """Each model's scores in each repeat, for every response. None unless the comparison was repeated."""
        if not self.plan.repeats:
            return None
        seeds = self.plan.settings.seeds
        frames = (
            pd.DataFrame(
                {"response": target, "model": name, "repeat": range(1, len(seeds) + 1), "seed": seeds}
            ).join(result.repeats)
            for target, each in self.responses.items()
            for name, result in each.steps[-1].results.items()
            if result.repeats is not None
        )
        return pd.concat(frames, ignore_index=True)

    @property
    def parameters(self) -> pd.DataFrame | None:
        """Each formula's parameters, with their standard errors and 95% intervals. None if none was given."""
        rows = [
            {"response": target, "model": name, **vars(parameter)}
            for target, each in self.responses.items()
            for name, result in each.steps[-1].results.items()
            if result.description.law
            for parameter in result.description.law.parameters
        ]
        return pd.DataFrame(rows) if rows else None

    @property
    def predictions(self) -> pd.DataFrame:
        """Each row's prediction by each model, from the fold that did not train on it, for every response."""
        steps = {name: each.steps[-1] for name, each in self.responses.items()}
        return _side_by_side(
            {name: _with_trials(step.predictions, step.problem.dataset) for name, step in steps.items()}
        )

    @property
    def holdout_predictions(self) -> pd.DataFrame | None:
        frames = {
            name: _with_trials(frame, data)
            for name, each in self.responses.items()
            if (data := each.steps[-1].problem.holdout)
            and (frame := each.steps[-1].holdout_predictions) is not None
        }
        return _side_by_side(frames) if frames else None

    @checked
    def plot(self, name: str) -> "Figure":
        """Draw one of the report's figures, as a matplotlib Figure that you may change or save.

        Parameters
        ----------
        name : str
            Its file's name in the report, such as "predicted-actual". A wrong name gets a list of them all.
        """
        return output().plot(self, name)

    @checked
    def save(self, folder: str | os.PathLike[str], *, png: bool = False) -> None:
        """Write the output folder, with the report.

        Parameters
        ----------
        folder : str or path
            An earlier run's files in it are replaced all at once, and no others are touched.
        png : bool, default=False
            Save each figure as a PNG too, at 300 dpi. It is always saved as an SVG.
        """
        output().save(self, Path(folder).expanduser(), png)


def _with_trials(frame: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """Say of how many trials a count's `actual` is the share."""
    if (event := data.schema.targets[0].event) and event.trials:
        trials = frame["row"].map(dict(zip(data.rows, data.trial_counts, strict=True)))
        frame.insert(list(frame).index("actual") + 1, "trials", trials)
    return frame


def _side_by_side(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Join the responses' frames. If there are several, each one's columns start with its name."""
    if len(frames) == 1:
        return next(iter(frames.values()))
    stacked = pd.concat(frames.values())
    shared = stacked.filter(["row", "time", "fold"]).groupby("row").first()
    own = [
        frame.set_index("row").drop(columns=shared.columns).add_prefix(f"{name} ")
        for name, frame in frames.items()
    ]
    return shared.join(own).reset_index()
