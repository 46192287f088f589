"""The plan of a fit: which rows are set aside, and the folds that every response and model share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from fewfit._utils.arrays import Flags
from fewfit._utils.formatting import some
from fewfit.data import Dataset, Split, Splitter
from fewfit.data.infer.design import indispensable_rows
from fewfit.data.patterns import within
from fewfit.data.splits import FEWEST_TRAINING_ROWS
from fewfit.data.statements.mistyped import without_typos
from fewfit.data.tables.table import MissingCodes
from fewfit.estimators.catalog import FORECASTERS, LINEAR, SURFACE, Maker, make_estimator
from fewfit.estimators.extra_trees import ExtraTrees
from fewfit.estimators.formula.fitted import check_fit
from fewfit.estimators.formula.law import Law
from fewfit.estimators.polynomials import Term
from fewfit.estimators.quadratic import check_terms
from fewfit.estimators.surface.notation import parse_terms
from fewfit.messages import InputError
from fewfit.reading import RawTable
from fewfit.runtime import collecting_notes, note
from fewfit.study.pilot import FEWEST_EXACT, has_enough_exact
from fewfit.study.plan import Plan, Problem
from fewfit.study.settings import USUAL_FOLDS, Settings

_FEWEST_TO_EXTRAPOLATE = 15  # which leave three rows to test
_EXTRAPOLATED_SHARE = 1 / USUAL_FOLDS

# Leaving out one setting at a time gives the least biased score, at one fit for each. These bound that time.
_MOST_SETTINGS = 20
_MOST_DESIGN_SETTINGS = 30
_MOST_SMALL_ROWS = 60


def plan_fit(
    dataset: Dataset,
    settings: Settings,
    test: RawTable | None = None,
    typos: Mapping[str, MissingCodes] | None = None,
    laws: Mapping[str, Law] = {},
) -> Plan:
    for name in FORECASTERS.keys() & settings.models:
        raise InputError("{name} only forecasts. For a table, use auto.", name=name)
    unseen = None if test is None or settings.holdout else _test_table(dataset, test, typos or {})
    learners = settings.makers()
    for name, make in learners.items():
        if isinstance(text := settings.terms if name == SURFACE else getattr(make(), "terms", None), str):
            learners[name] = partial(make, terms=_terms(dataset, text))
    learners |= {name: partial(learners[name], formula=law) for name, law in laws.items()}
    learners |= {LINEAR: learners.get(LINEAR, partial(make_estimator, LINEAR)), "extra-trees": ExtraTrees}
    training, problems = _split(dataset, unseen, settings, settings.seed, learners)
    for law, problem in product(laws.values(), problems):
        if problem.dataset.schema.targets[0].is_failure:
            continue
        if problem.dataset.is_event:
            raise InputError(
                "A formula is fitted to numbers, and “{name}” is an event.",
                name=problem.dataset.schema.target,
            )
        check_fit(law, problem.dataset)
    learners = learners | settings.baselines(is_wide=training.X.shape[1] > len(training.X))
    repeats = []
    for number, seed in enumerate(settings.seeds[1:], 2):
        try:
            with collecting_notes():  # the first split has said it all
                later = _split(dataset, unseen, settings, seed, learners)[1]
        except InputError as error:
            raise InputError("In repeat {number}: {reason}", number=number, reason=error.message) from error
        repeats.append([replace(each, extrapolation=None, is_repeat=True) for each in later])
    # A law gives the value, and says nothing of where runs fail.
    of_failures = learners | dict.fromkeys(laws, partial(make_estimator, "auto", settings.effort))
    problems, *repeats = (
        [
            replace(each, learners=of_failures if each.dataset.schema.targets[0].is_failure else learners)
            for each in own
        ]
        for own in (problems, *repeats)
    )
    return Plan(training, problems, settings, repeats=repeats, table=dataset)


def _split(
    dataset: Dataset, holdout: Dataset | None, settings: Settings, seed: int, learners: Mapping[str, Maker]
) -> tuple[Dataset, list[Problem]]:
    """Return the rows that are not set aside, and each response's problem."""
    rng = np.random.default_rng(seed)
    if settings.holdout:
        dataset, holdout = _set_aside(dataset, settings.holdout, rng)
    splits = _folds(dataset, settings.folds, rng)
    problems = []
    for index, measured in enumerate(~np.isnan(dataset.Y.T)):
        data, position = dataset.response(index), np.cumsum(measured) - 1
        if data.limit_sides.any() and not has_enough_exact(data):
            raise InputError(
                "Nearly all results are only limits. At least {least} different ones must be exact.",
                least=FEWEST_EXACT,
            )
        own = [(position[train[measured[train]]], position[test[measured[test]]]) for train, test in splits]
        own = [(train, test) for train, test in own if len(train) >= FEWEST_TRAINING_ROWS and len(test)]
        if not own:
            raise InputError(
                "Too few rows are left to train and test on: {count}. Add rows, or set fewer aside.",
                count=len(data.y),
            )
        unseen = holdout.response(index) if holdout and not np.isnan(holdout.Y[:, index]).all() else None
        problems.append(Problem(data, own, learners, unseen, extrapolation_split(data)))
    if (count := len(problems[0].splits)) < (wanted := settings.folds or USUAL_FOLDS):
        note("The rows or groups allow only {count} of {wanted} folds.", count=count, wanted=wanted)
    return dataset, problems


def _terms(dataset: Dataset, text: str) -> str | list[Term]:
    """Read now, so that a mistake is found before any fitting."""
    structure, names = dataset.structure, dataset.schema.names
    kinds = {at: "category" for (at,) in structure.categories}
    kinds |= dict.fromkeys(structure.blocks, "block") | dict.fromkeys(structure.mixture_parts, "part")
    if not isinstance(terms := parse_terms(text, names, structure.blocks), str):
        check_terms(terms, [kinds.get(at, "number") for at in range(len(names))], names)
    return terms


def _set_aside(dataset: Dataset, share: float, rng: np.random.Generator) -> tuple[Dataset, Dataset]:
    split = dataset.splitter.holdout(share, rng)
    if split is None:
        raise _inseparable(dataset)
    train, test = split
    # Late rows of a group that began before an ordered holdout belong to neither side.
    if unused := len(dataset.y) - len(train) - len(test):
        note(
            "Rows not used, because their group has rows both before and in the holdout: {count}.",
            count=unused,
        )
    note("Rows set aside as a holdout, and scored once at the end: {count}.", count=len(test))
    return dataset.take(train), dataset.take(test)


@contextmanager
def about_the_test_table(raw: RawTable) -> Iterator[None]:
    """Say of the block's notes and errors which table they mean."""
    try:
        with collecting_notes() as notes:
            yield
    except InputError as error:
        raise InputError("The test table cannot be used. {reason}", reason=error.message) from error
    for message in (*raw.notes, *notes):
        note("In the test table: {note}", note=message)


def _test_table(dataset: Dataset, raw: RawTable, typos: Mapping[str, MissingCodes]) -> Dataset:
    schema = dataset.schema
    with about_the_test_table(raw):
        values = without_typos(schema, schema.values(raw, schema.columns), raw.rows, typos)
    X, Y = np.hsplit(values, [len(schema.inputs)])
    known = np.isfinite(Y).sum(axis=1) > 0
    if not known.any():
        raise InputError("No row of the test table has a value of “{name}”.", name=schema.target)
    if not known.all():
        note("Test rows left out for lack of a target: {count}.", count=int((~known).sum()))
    sides = schema.sides(raw, schema.targets)
    test = Dataset(
        schema, X, Y, raw.rows, dataset.structure, name=raw.name, sides=sides, trials=schema.trials(raw)
    ).take(known)
    ours, theirs = np.split(Splitter.of(np.vstack([test.X, dataset.X])).blocks, [len(test.X)])
    if repeats := int(np.isin(ours, theirs).sum()):
        note(
            "Test rows with the same inputs as a training row: {count} of {total}. They make the test score "
            "look better than it is.",
            count=repeats,
            total=len(ours),
        )
    return test


def _folds(dataset: Dataset, count: int | None, rng: np.random.Generator) -> list[Split]:
    splitter = dataset.splitter
    if splitter.n_blocks < 2:
        raise _inseparable(dataset)
    if not dataset.ordered and dataset.groups is None and splitter.n_blocks < len(dataset.y):
        note(
            "Rows with identical inputs share a fold: {rows} rows hold {count} different settings.",
            rows=len(dataset.y),
            count=splitter.n_blocks,
        )
    is_small = splitter.n_blocks <= (_MOST_DESIGN_SETTINGS if dataset.is_designed else _MOST_SETTINGS)
    is_independent = dataset.structure.independent
    if count or dataset.ordered or is_independent or not is_small or len(dataset.y) > _MOST_SMALL_ROWS:
        usual = 2 * USUAL_FOLDS if dataset.is_designed and not is_independent else USUAL_FOLDS
        return splitter.folds(min(count or usual, len(dataset.y)), rng, _rare_rows(dataset))
    # Five folds would take a small design apart, so that no polynomial could be estimated.
    needed, every = indispensable_rows(dataset.X, dataset.structure), np.arange(len(dataset.y))
    splits = [split for split in splitter.folds(splitter.n_blocks, rng) if not needed[split[1]].all()]
    note("The table is small, so cross-validation leaves out one setting at a time.")
    # Repeats that differ are runs of their own. Equal ones may be copies, which would predict each other.
    scatter = np.bincount(splitter.blocks, np.abs(within(np.nansum(dataset.Y, axis=1), splitter.blocks)))
    singly = needed & (scatter[splitter.blocks] > 1e-9 * np.nanstd(dataset.Y)) & (dataset.groups is None)
    if singly.any():
        note(
            "The design needs these settings, so their repeats are left out one by one: rows {rows}.",
            rows=some(dataset.rows[singly], 8),
        )
    if (needed & ~singly).any():
        note(
            "These rows are never left out, since the design could not be fitted without them: {rows}.",
            rows=some(dataset.rows[needed & ~singly], 8),
        )
    return splits + [(np.delete(every, row), every[[row]]) for row in np.flatnonzero(singly)]


def _rare_rows(dataset: Dataset) -> Flags | None:
    """Mark the rows of the rarest kind of event, which the folds must share out."""
    pairs = zip(dataset.schema.targets, dataset.Y.T, strict=True)
    return min((kind for each, y in pairs if each.event for kind in (y > 0, y < 1)), key=np.sum, default=None)


def _inseparable(dataset: Dataset) -> InputError:
    if dataset.groups is None:
        return InputError("Every row has the same inputs, so no model can be tested. Add rows that differ.")
    return InputError(
        "The rows cannot be split: by “{name}”, they all form one group. Choose another {setting.group}, or "
        "none.",
        name=dataset.group,
    )


def extrapolation_split(dataset: Dataset) -> Split | None:
    """Hold out the last fifth of ordered rows."""
    if not dataset.ordered or len(dataset.y) < _FEWEST_TO_EXTRAPOLATE:
        return None
    return dataset.splitter.holdout(_EXTRAPOLATED_SHARE, np.random.default_rng(0))
