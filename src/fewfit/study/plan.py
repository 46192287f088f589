"""What a run will do. A fit, a forecast and a table with several responses are each a plan for one engine."""

import hashlib
import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit._utils.commands import command_line
from fewfit.data import Dataset, Encoder, Split
from fewfit.estimators.catalog import Form, Maker
from fewfit.messages import Message
from fewfit.models import Forecaster, Model, Predictor, Region, Verdict
from fewfit.models.questions import OpenQuestion
from fewfit.models.response import BandTuning, Observed, Response
from fewfit.runtime import Stage
from fewfit.study.calibration import Calibration, calibrate
from fewfit.study.covered import covered_region
from fewfit.study.fit import Fit
from fewfit.study.pilot import Pilot
from fewfit.study.settings import Settings
from fewfit.version import __version__

FINAL = "final"  # the fit on all rows, which is saved
CHECK = "check"  # the fit without the rows of the extrapolation check

Kind = Literal["table", "event", "forecast", "sensor"]

_PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")


class Features(NamedTuple):
    """Rows as a network sees them."""

    data: Dataset
    base: Array  # what the network's output is added to, to give the response
    sources: Indices  # for each feature, the user's column that it comes from
    levels: Flags  # the features that move when that column's level does


class Refined(NamedTuple):
    predicted: Mapping[Stage, Array]
    factors: Mapping[Stage, Array]  # on each row's interval
    history: Mapping[str, Any] = {}  # to add to that of the final fit


@dataclass(frozen=True, eq=False)
class Problem:
    """One column of a table's predictions, to learn and to score. `forecasting/` has those of a series."""

    # Whether the networks read the user's own columns, so that they can be explained in those.
    has_plain_inputs: ClassVar[bool] = True

    dataset: Dataset  # in the user's columns, with one response
    splits: list[Split]  # their test rows do not overlap
    learners: Mapping[str, Maker]  # the run's models, then its baselines
    holdout: Dataset | None = None  # the rows set aside, or the test table
    extrapolation: Split | None = None  # the rows on which extrapolation is tried
    is_repeat: bool = False  # a later split of a repeated comparison, of which only scores are wanted
    _pilots: dict[tuple[Stage, Form], Pilot] = field(default_factory=dict, init=False)

    @property
    def kind(self) -> Kind:
        return "event" if self.dataset.is_event else "table"

    @property
    def step(self) -> int:
        """The number of steps ahead."""
        return 0

    def stages(self, is_judged: bool) -> dict[Stage, Split]:
        """List one model's fits. A baseline gets no verdict, and so no fit for the extrapolation check."""
        stages: dict[Stage, Split] = dict(enumerate(self.splits, 1))
        if self.holdout or not self.is_repeat:
            stages[FINAL] = np.arange(len(self.dataset.y)), np.arange(0)
        return stages | ({CHECK: self.extrapolation} if is_judged and self.extrapolation else {})

    @property
    def counted_rows(self) -> Flags:
        """The rows that count in scores, if a fold tests them."""
        return self.dataset.scored

    @property
    def scored_rows(self) -> Flags:
        tested = np.isin(np.arange(len(self.dataset.y)), np.concatenate([test for _, test in self.splits]))
        return tested & self.counted_rows

    def maker(self, name: str, stage: Stage) -> Maker:
        return self.learners[name]

    def samples(self, name: str, stage: Stage) -> tuple[Dataset, Array]:
        """The rows that a fit learns from, and the inputs of those that it predicts."""
        train, test = self.stages(is_judged=True)[stage]
        unseen = self.holdout.X if self.holdout and stage == FINAL else self.dataset.X[test]
        return self.dataset.take(train), unseen

    def pilot(self, form: Form, stage: Stage, data: Dataset, encoder: Encoder) -> Pilot:
        """Fit the pilot of a stage's rows. Models of one form share it."""
        if (key := (stage, form)) not in self._pilots:
            self._pilots[key] = Pilot.fit(data, encoder, form)
        return self._pilots[key]

    def features(self, holdout: bool = False) -> Features:
        data = self.holdout if holdout and self.holdout else self.dataset
        rows, columns = data.X.shape
        return Features(data, np.zeros(rows), np.arange(columns), np.ones(columns, bool))

    def refined(self, name: str, predicted: Mapping[Stage, Array]) -> Refined:
        """Turn what a model's fits predicted into what the saved model would have given."""
        return Refined(predicted, {stage: np.ones(len(each)) for stage, each in predicted.items()})

    def region(self, data: Dataset, encoder: Encoder) -> Region:
        return covered_region(data, encoder, lean=False)

    def calibrate(
        self, features: Features, Z: Array, out_of_fold: Array, factors: Array, final: Fit
    ) -> Calibration:
        return calibrate(features.data, Z, out_of_fold, final.pilot, final.fitted, final.spread)

    def corrected(self, out_of_fold: Array) -> tuple[Array, Array] | None:
        """Give a soft sensor's predictions with the earlier lab values, and the last of those values."""
        return None


class Learned(NamedTuple):
    """All that one model keeps of one problem."""

    predictor: Predictor
    history: Mapping[str, Any]
    errors: Array  # out of fold; NaN for a row that was not tested
    observed: Observed


def _versions() -> dict[str, str]:
    own = {"python": platform.python_version(), "fewfit": __version__}
    return own | {name: version(name) for name in _PACKAGES}


@dataclass(frozen=True)
class Origin:
    """What it takes to repeat a run."""

    words: tuple[str, ...] = ()  # of the command; none if no command can repeat the run
    data_hash: str = ""
    sources: tuple[Path, ...] = ()  # the files that were read, which saving must leave alone
    versions: dict[str, str] = field(default_factory=_versions)

    @property
    def command(self) -> str:
        return command_line(self.words)


def hash_data(dataset: Dataset) -> str:
    """SHA-256 of the names and values that models see, whatever kind of file they came from."""
    columns = [(column.name, column.categories) for column in dataset.schema.columns]
    digest = hashlib.sha256(json.dumps(columns).encode())
    for values in (dataset.X, dataset.Y, dataset.groups):
        if values is not None:
            digest.update(np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").tobytes())
    return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Plan:
    dataset: Dataset  # the user's table, without a holdout
    problems: Sequence[Problem]  # by response, then by step
    settings: Settings
    origin: Origin = field(default_factory=Origin)
    notes: Sequence[Message] = ()  # on how the table was read and split
    questions: tuple[OpenQuestion, ...] = ()
    repeats: Sequence[Sequence[Problem]] = ()  # the problems of each later split
    table: Dataset | None = None  # that those are all split from: `dataset` with any rows set aside

    def make_model(
        self, name: str, learned: Sequence[Learned], verdicts: Sequence[Verdict]
    ) -> Model | Forecaster:
        """Join what it learned of each problem, with each response's verdict."""
        pairs = zip(learned, verdicts, strict=True)
        responses = tuple(
            Response(each.predictor, each.observed, verdict, BandTuning.current()) for each, verdict in pairs
        )
        return Model(name, self.dataset.schema, responses, self.dataset.sheet, self.dataset.structure)
