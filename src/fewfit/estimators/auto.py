"""The model that needs no choosing: a blend of small networks that err in different ways."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fewfit._utils.arrays import Array
from fewfit._utils.threads import thread_map
from fewfit.data.infer.design import indispensable_rows
from fewfit.data.infer.typos import find_typos
from fewfit.data.patterns import level_counts
from fewfit.data.structure import Bounds, Structure
from fewfit.estimators.base import History, NetworkRegressor, Seed
from fewfit.estimators.column_order import in_table_order
from fewfit.estimators.description import Description
from fewfit.estimators.members.blending import blend_weights, line_suffices
from fewfit.estimators.members.committee import Committee
from fewfit.estimators.members.monotone import made_monotone
from fewfit.estimators.members.process import MOST_CENTRES, KernelModel
from fewfit.estimators.parameters import FLAG, JOBS, between, each, one_of, optional, pair, whole
from fewfit.estimators.references import STACKING
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import ScalingPair, Warp
from fewfit.messages import InputError, Message
from fewfit.models import Network

# These bound the time.
_MOST_ROWS = 10_000
_TRIAL_ROWS = 1000
_ENOUGH_ROWS = 400  # to learn a committee's weight from, so long tables need fewer folds

# Tuned: benchmarks/corpus.py and designs.py vary these and the members, with --constants.
_FEWEST_COMMITTEE_ROWS = 60
_MOST_COMMITTEE_INPUTS = 20  # among more, one row often lies far out, where a network only levels off
_MOST_SQUARED = 30  # inputs
_SURFACE_ERROR_FACTOR = 0.6  # favours the quadratic, on a design that was laid out for one


@dataclass(frozen=True)
class Member:
    """A learner, whether it sees skewed inputs as logarithms, and how it sees the target."""

    learner: KernelModel | Committee
    log_inputs: bool = True
    warp: Warp = "none"
    error_factor: float = 1.0  # on its validation errors, before the weights are set

    def scaler(self, rows: Rows) -> ScalingPair:
        return ScalingPair.logged(rows, self.log_inputs, self.warp).with_even_categories(rows.structure)


# Slowest first, so that threads finish together. The last, the line, may have to stand alone.
MEMBERS = {
    # A committee is validated with fewer rows and networks than it ends with, which overstates its errors.
    "small-bp": Member(Committee((6,), max_epochs=50), log_inputs=False, error_factor=0.85),
    "mixed": Member(KernelModel("matern", "cusp", 1, width_std=0.8)),
    "mixed-log": Member(KernelModel("gaussian", "cusp", 1, width_std=0.5), warp="log"),
    "smooth-log": Member(KernelModel("matern", "smooth", 1, 0.7, heavy_tails=True), warp="log"),
    "selective": Member(KernelModel("gaussian", degree=1, width_std=2.0, evaluations=60), log_inputs=False),
    "selective-log": Member(KernelModel("matern", width_std=3.0, evaluations=60), warp="log"),
    "gaussian-log": Member(KernelModel("gaussian", degree=1), warp="zero"),
    "quadratic-log": Member(KernelModel(None, degree=2), warp="zero"),
    "quadratic": Member(KernelModel(None, degree=2), log_inputs=False),
    "linear": Member(KernelModel(None, degree=1), log_inputs=False),
}


def _members_for(X: Array, structure: Structure) -> dict[str, Member]:
    members, (rows, inputs) = dict(MEMBERS), X.shape
    is_surface = structure.design == "balanced" and (np.delete(level_counts(X), structure.blocks) > 2).all()
    unsuited = set()
    if inputs > _MOST_COMMITTEE_INPUTS or (rows < _FEWEST_COMMITTEE_ROWS and not is_surface):
        unsuited |= {"small-bp"}
    if inputs > _MOST_SQUARED:
        unsuited |= {"quadratic", "quadratic-log"}
    elif is_surface:
        # A few levels cannot show a cusp, and one at the centre run would pass for the best setting.
        unsuited |= {"mixed", "mixed-log"}
        members["quadratic"] = replace(
            members["quadratic"], log_inputs=bool(structure.log_scales), error_factor=_SURFACE_ERROR_FACTOR
        )
    return {name: member for name, member in members.items() if name not in unsuited}


@dataclass(frozen=True)
class _Blender:
    rows: Rows
    members: list[Member]
    n_folds: int
    seed: int
    threads: int

    def fit(self) -> tuple[Network, Array]:
        """Return the blend and its weights."""
        members, (errors, networks) = self.members, self._try()
        weights = np.eye(len(members))[-1]
        if len(errors):
            blended = blend_weights(errors * [member.error_factor for member in members])
            weights = weights if line_suffices(errors[:, -1], errors @ blended, self.rows) else blended
        chosen = np.flatnonzero(weights)

        def final(index: int) -> Network:
            member, rng = members[index], np.random.default_rng([self.seed, index, 1])
            return networks[index] or member.learner(self.rows, member.scaler(self.rows), rng)

        return Network.blend(thread_map(final, chosen.tolist(), self.threads), weights[chosen]), weights

    def _try(self) -> tuple[Array, Sequence[Network | None]]:
        """Return each member's errors on unseen rows, and its fit to all rows if it made one."""
        rng, members = np.random.default_rng(self.seed), self.members
        # Past so many rows the members are fitted again, so these fits only set the weights.
        rows = self.rows if len(self.rows) <= MOST_CENTRES else self.rows.sample(_TRIAL_ROWS, rng)
        folds = rows.splitter.folds(self.n_folds, rng)
        if not folds:
            return np.empty((0, len(members))), [None] * len(members)
        while sum(len(test) for _, test in folds[1:]) >= _ENOUGH_ROWS:
            del folds[0]

        def run(index: int) -> tuple[Network | None, Array]:
            member, rng = members[index], np.random.default_rng([self.seed, index])
            network, predicted = member.learner.validate(rows, member.scaler(rows), folds, rng)
            return network if len(rows) == len(self.rows) else None, predicted - rows.y

        networks, found = zip(*thread_map(run, range(len(members)), self.threads), strict=True)
        errors = np.column_stack(found)
        errors = np.where(np.isnan(errors), np.nanmedian(errors, axis=1, keepdims=True), errors)
        tested = np.concatenate([test for _, test in folds])
        return errors[np.sort(tested[~indispensable_rows(rows.X, rows.structure)[tested]])], networks


@dataclass(eq=False, repr=False, kw_only=True)
class AutoRegressor(NetworkRegressor):
    """Predict with a blend of Gaussian processes, regularised BP committees and polynomials.

    Each member predicts rows that it did not learn from: a Gaussian process by leaving out one setting at a
    time, in closed form, and a committee on inner folds. Those errors set non-negative weights. With few
    rows, a straight line stands alone if it fits. A row with a cell that looks mistyped is
    left out, unless `fit` is given a `structure`: `compare` asks about such cells itself.

    Parameters
    ----------
    n_folds : int, default=5
        The number of inner folds. A long table uses only as many as it takes to score 400 rows.
    bounds : pair of float or None, default=None
        The least and the greatest prediction. None takes 0, 1 or 100 if the target's values lie on it.
    monotone : list of int or None, default=None
        For each input, 1 if the target never falls as it rises, −1 if it never rises, and otherwise 0.
    ordered : bool, default=False
        Whether the rows are in time order, so that inner folds test only on later rows.
    n_jobs : int or None, default=None
        The number of threads, which never changes the result. None uses every core.
    random_state : int, RandomState or None, default=None
        An int makes the fit repeatable.

    Attributes
    ----------
    network_ : Network
        The fitted blend, as plain arrays.
    unconstrained_ : Network
        The blend before it was held to `monotone`.
    history_ : dict
        `members`, each with its `name` and `weight`, and the number of `rows_left_out` as mistyped,
        with their positions from 0 in `left_out`.
    n_features_in_ : int
        The number of inputs seen in `fit`.

    References
    ----------
    Breiman (1996). Stacked regressions. doi:10.1007/BF00117832

    Examples
    --------
    >>> X, y = [[x] for x in range(30)], [x**2 for x in range(30)]
    >>> AutoRegressor(random_state=0).fit(X, y).score(X, y) > 0.99
    True
    """

    n_folds: int = field(default=5, metadata=whole(2))
    bounds: Bounds | None = field(default=None, metadata=optional(pair(between(-np.inf, np.inf))))
    monotone: Sequence[int] | None = field(default=None, metadata=optional(each(one_of(-1, 0, 1))))
    ordered: bool = field(default=False, metadata=FLAG)
    n_jobs: int | None = field(default=None, metadata=JOBS)
    random_state: Seed = None

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        typos = [] if rows.is_checked else find_typos(rows.X, rows.y, ordered=self.ordered)
        left_out = sorted(typo.row for typo in typos)
        rows = rows.take(np.delete(np.arange(len(rows)), left_out)).sample(_MOST_ROWS, rng)
        inputs = rows.X.shape[1]
        if self.monotone is not None and len(self.monotone) != inputs:
            raise InputError(
                "{name} needs one entry for each of the {count} inputs.", name="monotone", count=inputs
            )
        if self.bounds:
            rows = replace(rows, structure=replace(rows.structure, bounds=(self.bounds,)))
        members = _members_for(rows.X, rows.structure)
        seed = int(rng.integers(2**63))
        network, weights = _Blender(rows, list(members.values()), self.n_folds, seed, self._threads()).fit()
        self.unconstrained_ = in_table_order(network, self._order)
        if np.any(self.monotone):
            network = made_monotone(np.array(self.monotone)[self._order], network, rows, rng)
        shares = [{"name": name, "weight": w} for name, w in zip(members, weights.tolist(), strict=True)]
        return network, {"members": shares, "rows_left_out": len(left_out), "left_out": left_out}

    def _describe(self, name: str) -> Description:
        members = [member["name"] for member in self.history_["members"] if member["weight"]]
        structure = Message("a blend of {names}", names=members)
        method = Message(
            "{name} stacked Gaussian processes, regularised BP networks and polynomials {ref}, and ended as "
            "{structure}.",
            name=name,
            ref=STACKING,
            structure=structure,
        )
        return Description(method, structure)
