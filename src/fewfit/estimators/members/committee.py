"""Committees of Bayesian-regularised BP networks."""

from dataclasses import dataclass, replace

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data import Split
from fewfit.estimators.layout import Layout, drop_outlying_networks
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import ScalingPair
from fewfit.estimators.trainer import Schedule, Trainer
from fewfit.models import Network

_TRIAL_NETWORKS = 3  # in each inner fold, which only sets a weight and must be quick


@dataclass(frozen=True)
class Committee:
    """Networks from random starts, averaged. Each input has a penalty of its own."""

    hidden: tuple[int, ...]
    max_epochs: int
    n_networks: int = 8

    def __call__(self, rows: Rows, scaler: ScalingPair, rng: np.random.Generator) -> Network:
        scaler = scaler.unsaturated()
        Z, t = scaler.scale(rows)
        layout = Layout.of(Z.shape[1], self.hidden)
        schedule = Schedule("bayes", self.max_epochs, input_penalties=True)
        trainer = Trainer(layout, schedule, (Z, t), None, threads=1)
        trained = trainer.train(layout.xavier(self.n_networks, rng)).best
        return scaler.network(*layout.committee(drop_outlying_networks(layout, trained, Z, rng)))

    def validate(
        self, rows: Rows, scaler: ScalingPair, folds: list[Split], rng: np.random.Generator
    ) -> tuple[None, Array]:
        """Predict each row out of fold, by a smaller committee. A row that no fold tests gets NaN."""
        predicted = np.full(len(rows), np.nan)
        for train, test in folds:
            network = replace(self, n_networks=_TRIAL_NETWORKS)(rows.take(train), scaler, rng)
            predicted[test] = network.predict(rows.X[test])
        return None, predicted
