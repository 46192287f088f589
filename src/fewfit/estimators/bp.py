"""The back-propagation network."""

from dataclasses import KW_ONLY, dataclass, field, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from fewfit._utils.arrays import Array, Indices
from fewfit.estimators.base import History, NetworkRegressor, Seed
from fewfit.estimators.description import Description
from fewfit.estimators.layout import ACTIVATIONS, HIDDEN, Hidden, Layout, describe_layers
from fewfit.estimators.parameters import FLAG, JOBS, POSITIVE, between, one_of, optional, whole
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import SCALINGS, ScalingPair
from fewfit.estimators.trainer import REGULARISED_EPOCHS, TRAINERS, Schedule, Trainer, check_divergence
from fewfit.kernels.steps import Stop
from fewfit.messages import InputError, Message
from fewfit.models import Network

_USUAL_EPOCHS = 1000  # as in MATLAB's trainlm


@dataclass(eq=False, repr=False)
class BPRegressor(NetworkRegressor):
    """Predict with a back-propagation (BP) network: one or two hidden layers and a linear output.

    Parameters
    ----------
    hidden : int, pair of int or None, default=None
        Units in each hidden layer. None takes one layer of sqrt(inputs + 1) + 5, fewer for wide tables.
    activation : {"tanh", "sigmoid"}, default="tanh"
        The hidden units' activation function.
    trainer : {"bayes", "lm", "gd"}, default="bayes"
        Levenberg-Marquardt (LM) with Bayesian regularisation, plain LM, or gradient descent with momentum.
        The first trains on all rows. The others set some aside, which a small table cannot spare.
    max_epochs : int or None, default=None
        The most epochs for each network. None is 50 for "bayes", and otherwise 1000.
    early_stopping : bool, default=True
        Stop when the validation error stops falling, and restore the best weights. Not used by "bayes".
    validation_share : float, default=0.2
        The share of rows set aside for early stopping.
    patience : int or None, default=None
        Stop after this many epochs in a row without a gain. None is 6 for "lm" and 50 for "gd".
    min_gain : float or None, default=None
        The least fall in the scaled validation MSE that is a gain. None is 0 for "lm" and 1e-5 for "gd".
    n_networks : int, default=1
        The size of a committee. Its networks start from different weights and are averaged.
    learning_rate, momentum : float, default=0.01, 0.9
        The step size of gradient descent, and the share of the last step that it keeps.
    mu, mu_decrease, mu_increase, mu_max : float, default=0.001, 0.5, 8.0, 1e10
        LM's damping at the start, its factors after a good and a bad step, and the value at which LM stops.
    min_gradient : float, default=1e-7
        LM stops when the gradient of the scaled MSE is smaller.
    input_penalties : bool, default=False
        Whether "bayes" estimates a penalty for each input, which mutes useless ones.
    init : {"xavier", "nguyen-widrow"} or array-like, default="xavier"
        The starting weights. An array has a row for each network: unit by unit, with each bias last.
    scaling : {"standard", "symmetric", "minmax", "log"}, default="symmetric"
        Scale the inputs and target to mean 0 and standard deviation 1, to [−1, 1], or to [0.1, 0.9].
        "log" is "standard", after a logarithm of each input that is skewed to the right.
    precision : {"single", "double"}, default="single"
        The precision of training. Double is for fitting noise-free data past four digits.
    ordered : bool, default=False
        Whether the rows are in time order, so that the validation rows are the last ones.
    n_jobs : int or None, default=None
        The number of threads, which never changes the result. None uses every core.
    random_state : int, RandomState or None, default=None
        An int makes the fit repeatable.

    Attributes
    ----------
    network_ : Network
        The fitted network or committee, as plain arrays.
    history_ : dict
        The first network's `train_rmse` and `validation_rmse` by epoch, its `best_epoch` and why it
        `stopped`; each network's `member_rmse` on the training rows; and the `epochs` in all.
    n_features_in_ : int
        The number of inputs seen in `fit`.

    References
    ----------
    Hagan and Menhaj (1994). Training feedforward networks with the Marquardt algorithm. doi:10.1109/72.329697
    MacKay (1992). Bayesian interpolation. doi:10.1162/neco.1992.4.3.415

    Examples
    --------
    >>> X, y = [[x] for x in range(30)], [x**2 for x in range(30)]
    >>> BPRegressor(hidden=3, random_state=0).fit(X, y).score(X, y) > 0.99
    True
    """

    hidden: Hidden = field(default=None, metadata=HIDDEN)
    _: KW_ONLY
    activation: str = field(default="tanh", metadata=ACTIVATIONS)
    trainer: str = field(default="bayes", metadata=one_of(*TRAINERS))
    max_epochs: int | None = field(default=None, metadata=optional(whole(0)))
    early_stopping: bool = field(default=True, metadata=FLAG)
    validation_share: float = field(default=0.2, metadata=between(0.01, 0.9))
    patience: int | None = field(default=None, metadata=optional(whole(1)))
    min_gain: float | None = field(default=None, metadata=optional(between(0, 1)))
    n_networks: int = field(default=1, metadata=whole(1))
    learning_rate: float = field(default=Schedule.learning_rate, metadata=POSITIVE)
    momentum: float = field(default=Schedule.momentum, metadata=between(0, 1))
    mu: float = field(default=Schedule.mu, metadata=POSITIVE)
    mu_decrease: float = field(default=Schedule.mu_decrease, metadata=between(1e-6, 1))
    mu_increase: float = field(default=Schedule.mu_increase, metadata=between(1.01, 1e6))
    mu_max: float = field(default=Schedule.mu_max, metadata=POSITIVE)
    min_gradient: float = field(default=Schedule.min_gradient, metadata=between(0, 1))
    input_penalties: bool = field(default=False, metadata=FLAG)
    init: str | ArrayLike = "xavier"
    scaling: str = field(default="symmetric", metadata=SCALINGS)
    precision: str = field(default=Schedule.precision, metadata=one_of("single", "double"))
    ordered: bool = field(default=False, metadata=FLAG)
    n_jobs: int | None = field(default=None, metadata=JOBS)
    random_state: Seed = None

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        layout = Layout.of(rows.X.shape[1], self.hidden, self.activation)
        stops_early = self.early_stopping and self.trainer != "bayes"
        split = rows.splitter.holdout(self.validation_share, rng) if stops_early else None
        scaler = ScalingPair.of(rows, self.scaling)
        train = scaler.scale(rows.take(split[0]) if split else rows)
        validation = scaler.scale(rows.take(split[1])) if split else None
        given = {each.name: getattr(self, each.name) for each in fields(Schedule)}
        schedule = replace(Schedule.usual(**given), max_epochs=self._most_epochs())
        trainer = Trainer(layout, schedule, train, validation, min(self._threads(), self.n_networks))
        population = trainer.train(self._starts(layout, rng))
        check_divergence(population, schedule)
        runs, first = population.runs, population.runs[0]
        rmse = scaler.target.spread[0] * np.sqrt(population.losses)
        train_rmse, validation_rmse = rmse[0, :, : first["epoch"] + 1].tolist()
        return scaler.network(*layout.committee(population.best)), {
            "train_rmse": train_rmse,
            "validation_rmse": validation_rmse if split else [],
            "best_epoch": int(first["best_epoch"]),
            "stopped": Stop(first["stop"]).name.lower().replace("_", "-"),
            "member_rmse": rmse[np.arange(self.n_networks), 0, runs["best_epoch"]].tolist(),
            "epochs": int(runs["epoch"].sum()),
        }

    def idle_params(self) -> list[str]:
        damping = ["mu", "mu_decrease", "mu_increase", "mu_max", "min_gradient"]
        stopping = ["early_stopping", "validation_share", "patience", "min_gain"]
        idle = damping if self.trainer == "gd" else ["learning_rate", "momentum"]
        return idle + (stopping if self.trainer == "bayes" else ["input_penalties"])

    def _describe(self, name: str) -> Description:
        structure, hidden = describe_layers(self.network_)
        method = Message(
            "{name} ({structure}) was trained by {trainer}.",
            name=name,
            structure=structure,
            trainer=TRAINERS[self.trainer],
        )
        remark = None
        if not self.history_["best_epoch"]:
            method = remark = Message(
                "{name} ({structure}) kept its starting weights, since no epoch did better. It is untrained.",
                name=name,
                structure=structure,
            )
        return Description(
            method, structure, chosen={"hidden": hidden, "max_epochs": self._most_epochs()}, remark=remark
        )

    def _most_epochs(self) -> int:
        usual = REGULARISED_EPOCHS if self.trainer == "bayes" else _USUAL_EPOCHS
        return usual if self.max_epochs is None else self.max_epochs

    def _column_order(self, X: Array) -> Indices:
        """Given weights are in the table's order."""
        return super()._column_order(X) if isinstance(self.init, str) else np.arange(X.shape[1])

    def _starts(self, layout: Layout, rng: np.random.Generator) -> Array:
        methods = {"xavier": layout.xavier, "nguyen-widrow": layout.nguyen_widrow}
        if isinstance(self.init, str) and self.init in methods:
            return methods[self.init](self.n_networks, rng)
        given, shape = np.atleast_2d(np.asarray(self.init)), (self.n_networks, layout.n_weights)
        if given.shape != shape or given.dtype.kind not in "if" or not np.isfinite(given).all():
            raise InputError(
                "init must be xavier, nguyen-widrow, or {weights} finite weights in each of {count} rows.",
                weights=layout.n_weights,
                count=self.n_networks,
            )
        return np.ascontiguousarray(given, dtype=np.float64)
