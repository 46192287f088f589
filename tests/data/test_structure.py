"""A table's structure is inferred once, does not hang on accidents, and is what every later step reads."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import situations
from designs import box_behnken
from prepared import make_dataset
from situations import FACTORS

import fewfit
from fewfit.data.infer.arrays import infer_structure

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.usefixtures("few_trees"),
]

EVERY_KIND = pytest.mark.parametrize("make", situations.PLAIN + situations.DOUBTFUL)


def structure_by_name(frame, renamed=None):
    """Positions become the first names of their columns, so that it can be compared."""
    data = make_dataset(frame, target="y")
    first = {new: old for old, new in (renamed or {}).items()}
    names, found = [first.get(name, name) for name in data.schema.names], data.structure
    return {
        "inputs": set(names),
        "categories": {names[at] for (at,) in found.categories},
        "group": found.grouping and (found.grouping.kind, {first.get(name, name) for name in data.group}),
        "order": (found.ordered, first.get(found.time, found.time)),
        "design": found.design,
        "mixture": ({names[at] for at in found.mixture_parts}, found.mixture and round(found.mixture.total)),
        "log scales": {names[at] for at in found.log_scales},
        "bounds": found.bounds,
    }


@EVERY_KIND
@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_true_inputs_harmless_names_and_one_blank_cell_change_nothing(make, seed):
    rng = np.random.default_rng(seed)
    frame = make(rng)[0]
    expected = structure_by_name(frame)
    shuffled = [name for name in rng.permutation(frame.columns) if name != "y"]
    if make in situations.PLAIN:  # where a result stands is a sign
        assert structure_by_name(frame[[*shuffled, "y"]]) == expected
    renamed = {name: name.swapcase() for name in frame if name != "y"}
    renamed |= dict(zip(FACTORS, ["温度", "Vorschub (mm)", "z"], strict=True))
    assert structure_by_name(frame.rename(columns=renamed), renamed) == expected
    for name in frame:
        blank = frame.assign(**{name: frame[name].mask(frame.index == rng.integers(len(frame)))})
        assert structure_by_name(blank) == expected, name


@EVERY_KIND
def test_the_folds_do_not_depend_on_the_order_of_the_columns(make):
    frame = make(np.random.default_rng(0))[0]
    first, second = (make_dataset(each, target="y").splitter for each in (frame, frame.iloc[:, ::-1]))
    np.testing.assert_array_equal(first.blocks, second.blocks)


@pytest.mark.parametrize("make", [situations.mixture, situations.composite_design, situations.recipes])
def test_the_structure_is_saved_in_the_model(make, tmp_path):
    study = fewfit.compare(make(np.random.default_rng(0))[0], "y", measured="dwell", models="ridge", folds=2)
    study.model.save(tmp_path / "m.fewfit")
    assert fewfit.load(tmp_path / "m.fewfit").structure == study.dataset.structure


def test_bare_arrays_get_the_structure_of_their_table():
    frame = situations.factorial().merge(pd.Series(["gas", "oil", "wood"], name="oven"), how="cross")
    y = np.maximum(frame["heat"].to_numpy() - 180, 0)
    of_table = make_dataset(frame.assign(y=y)).structure
    flags = pd.get_dummies(frame).to_numpy(float)
    assert infer_structure(flags, y[:, None], ordered=False) == of_table.encoded(np.array([0, 1, 2, 3, 3, 3]))
    assert (of_table.design, of_table.bounds) == ("balanced", ((0, np.inf),))


def test_a_blank_cell_does_not_free_a_mixture_from_its_total():
    frame = situations.mixture(np.random.default_rng(0))[0]
    frame.loc[5, "feed"] = np.nan
    for name in ("quadratic", "rbf"):
        model = fewfit.compare(frame, models=name).model
        for explore in (None, 3):
            totals = fewfit.optimize(model, maximize=True, explore=explore).settings[FACTORS].sum(axis=1)
            assert totals.tolist() == pytest.approx([100] * len(totals), abs=0.02)


def test_every_fold_fits_the_auto_that_is_saved(monkeypatch):
    """Half of a design is no design, and yet its fold must score the blend that a design gets."""
    members, fit = [], fewfit.AutoRegressor.fit

    def watched(self, *arguments, **options):
        members.append([each["name"] for each in fit(self, *arguments, **options).history_["members"]])
        return self

    monkeypatch.setattr(fewfit.AutoRegressor, "fit", watched)
    frame = situations.designed(box_behnken(3))
    fewfit.compare(
        frame.assign(y=situations.response(np.random.default_rng(0), frame)), models="auto", folds=2
    )
    assert len(members) == 3 and members[0] == members[1] == members[2] and "mixed" not in members[0]


def test_named_units_may_share_their_settings():
    frame = situations.specimens_on_the_same_days(np.random.default_rng(0))[0]
    by_day = frame.assign(Date=pd.Timestamp("2025-01-01") + pd.to_timedelta(frame["exposure"], "D"))
    for table in (frame, by_day.sort_values("Date", ignore_index=True)):
        study = fewfit.compare(table, "y", group="Path", models="ridge")
        folds = study.predictions["fold"].groupby(table["Path"])
        assert (folds.nunique() == 1).all() and folds.first().nunique() == 5
    days = frame[["exposure"]].to_numpy(float)
    fitted = fewfit.AutoRegressor(random_state=0).fit(days, frame["y"], groups=frame["Path"])
    start, middle, end = fitted.predict([[0], [21], [49]])
    assert (middle - start) / (end - start) == pytest.approx(np.sqrt(21 / 49), abs=0.06)  # a line has 0.43


def test_no_model_keeps_a_bound_of_its_own():
    coolant = 1 + np.linspace(0, 3, 30) ** 2
    frame = pd.DataFrame({"coolant": coolant, "outlet_C": 2 * coolant - 1.5})
    for model in fewfit.compare(frame, models="auto,ridge", folds=2).models.values():
        assert model.predict(pd.DataFrame({"coolant": [0.0]}))["prediction"][0] < -0.5


@pytest.mark.parametrize("name", ["{}".format, "nm_{}".format, lambda nm: f"band {chr(0x4E00 + nm)}"])
def test_a_spectrum_is_one_block_of_inputs(name):
    rng, wavelengths = np.random.default_rng(0), np.arange(400, 912)
    amount = rng.uniform(1, 9, 40).round(1)
    spectra = np.outer(amount, 0.2 + np.exp(-(((wavelengths - 600) / 150) ** 2))) + rng.normal(
        0, 1e-3, (40, 512)
    )
    frame = pd.DataFrame(spectra.round(4), columns=list(map(name, wavelengths))).assign(y=amount)
    study = fewfit.compare(frame, models="ridge", folds=2)
    assert (len(study.dataset.schema.inputs), study.verdict.questions) == (512, ())


def test_one_design_crossed_with_another_has_no_recipes():
    inner = [(a, b, (a + b) % 3, (a + 2 * b) % 3) for a, b in product(range(3), repeat=2)]
    frame = pd.DataFrame([(*row, *noise) for row, noise in product(inner, product((0, 1), repeat=3))])
    data = make_dataset(frame.add_prefix("x").assign(y=np.random.default_rng(0).normal(size=72)))
    assert replace(data.structure, bounds=()) == fewfit.data.Structure(design="balanced", bounds=())
