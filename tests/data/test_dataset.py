import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset

from fewfit import InputError
from fewfit.data.encoder import Encoder
from fewfit.data.infer.kinds import column_kinds
from fewfit.data.schema import Column, Schema
from fewfit.data.tables.table import as_table
from fewfit.reading.names import find_column
from fewfit.runtime import collecting_notes, watching

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # notes that nobody collects

N = 30
HOURS = pd.date_range("2024-01-31 10:00", periods=N, freq="h")


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"x": rng.random(N), "mix": rng.choice(["A", "B", "C"], N), "y": rng.random(N)})


def said(data, **options):
    with collecting_notes() as notes:
        make_dataset(data, **options)
    return " ".join(map(str, notes))


def test_what_is_not_an_input(frame):
    rng = np.random.default_rng(1)
    others = {
        "n": (np.arange(N) + 1, "number"),
        "shuffled": (rng.permutation(N), "number"),
        "Sample ID": (rng.permutation(N) * 7 + 1000, "id"),
        "tag": ([f"{row * 3:04}" for row in range(N)], "id"),
        "remark": ([f"poured at bay {row}" for row in range(N)], "text"),
        "day": (rng.permutation(HOURS), "time"),
        "rig": (3, "constant"),
        "spare": (np.nan, "empty"),
    }
    wide = frame.assign(**{name: cells for name, (cells, _) in others.items()})
    kinds = {"x": "number", "mix": "category", "y": "number"} | {
        name: kind for name, (_, kind) in others.items()
    }
    assert column_kinds(as_table(wide)) == kinds
    dataset = make_dataset(wide, target="y")
    assert (dataset.schema.names, dataset.ordered) == (["x", "mix"], False)
    assert all(name in said(wide, target="y") for name in others)
    assert make_dataset(wide, target="y", inputs=[" N", "day", "rig"]).schema.names == ["n", "day", "rig"]


@pytest.mark.parametrize("factor", [range(20, 100, 10), range(1, 9), range(20, 60)])
def test_an_evenly_rising_factor_is_an_input(factor):
    frame = pd.DataFrame({"level": factor, "y": np.sin(factor)})
    assert make_dataset(frame).schema.names == ["level"]


def test_a_tiny_design_keeps_its_factors_and_loses_its_run_number():
    frame = pd.DataFrame(
        {"Run": range(1, 6), "layers": range(1, 6), "mix": list("ABCAB"), "y": [3, 1, 4, 1, 5]}
    )
    assert make_dataset(frame).schema.names == ["layers", "mix"]


def test_rows_without_a_target_are_counted_and_gaps_stay_gaps(read_text):
    text = "a,b,y\n1,5,1\n-,6,2\n3,12..5,4\n4,1,\n7,2,N/A\n2,3,3\n5,#DIV/0!,8\n9,4,6\n"
    dataset = make_dataset(read_text(text))
    assert dataset.rows.tolist() == [2, 3, 4, 7, 8, 9]
    assert np.argwhere(np.isnan(dataset.X)).tolist() == [[1, 0], [2, 1], [4, 1]]
    assert all(part in said(read_text(text)) for part in ("2 (rows 5, 6)", "“12..5” (row 4)", "a (1), b (2)"))


@pytest.mark.parametrize(
    "stamps",
    [
        {"t": HOURS},
        {"t": HOURS.tz_localize("Asia/Shanghai")},
        {"t": HOURS.strftime("%d/%m/%Y %H:%M")},
        {"t": HOURS.strftime("%H:%M")},
        {"day": HOURS.strftime("%Y年%m月%d日"), "t": HOURS.strftime("%H:%M:%S")},
        {"date": 45000 + np.arange(N)},
        {"timestamp": 1_700_000_000 + 60 * np.arange(N)},
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_log_is_ordered_oldest_first(frame, stamps, step):
    dataset = make_dataset(frame.assign(**stamps)[::step])
    assert (dataset.ordered, dataset.schema.names) == (True, ["x", "mix"])
    np.testing.assert_array_equal(dataset.y, frame.y)
    assert (dataset.times[1:] > dataset.times[:-1]).all()
    assert ("sorted" in said(frame.assign(**stamps)[::step])) == (step < 0)
    np.testing.assert_array_equal(make_dataset(frame.assign(**stamps)[::step], ordered=True).y, frame.y)


def test_dates_of_a_lab_table_do_not_order_it(frame):
    days = pd.date_range("2024-01-01", periods=N)
    for dates in (np.random.default_rng(0).permutation(days), days[:3].repeat(10)):
        assert not make_dataset(frame.assign(date=dates)).ordered
    assert not make_dataset(frame.assign(date=days), ignore=["date"]).ordered


def test_any_column_can_be_named_as_the_time(frame):
    dataset = make_dataset(frame, time="X")
    np.testing.assert_array_equal(dataset.y, frame.sort_values("x").y)
    assert (dataset.structure.time, dataset.schema.names) == ("x", ["mix"])


def test_ambiguous_dates_are_refused_only_where_they_matter(frame):
    dates = [f"{day}/{month}/2024" for month in (1, 2, 3) for day in range(1, 11)]
    with pytest.raises(InputError, match="date_order"):
        make_dataset(frame.assign(date=dates))
    assert not make_dataset(frame.assign(date=np.random.default_rng(0).permutation(dates))).ordered


def test_groups(frame):
    dataset = make_dataset(frame, group="MIX")
    np.testing.assert_array_equal(dataset.groups, pd.factorize(frame.mix)[0])
    assert dataset.schema.names == ["x"]


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda frame: frame.assign(y=2), {}, "“y” is constant"),
        (lambda frame: frame[:2], {}, "Too few rows"),
        (lambda frame: frame[:0], {"target": "y"}, "Too few rows"),
        (lambda frame: frame[["y"]], {}, "No column is left"),
        (lambda frame: frame[["mix"]], {}, "No column of numbers"),
        (
            lambda frame: frame.assign(x=frame.x.mask(frame.index == 3, np.inf)),
            {},
            "Row 4 of column “x” is inf",
        ),
        (lambda frame: frame.assign(y=["-Inf", *frame.y[1:]]), {}, "Row 1 of column “y” is inf"),
        (lambda frame: frame, {"target": "mix"}, "“mix” holds 3 classes"),
        (lambda frame: frame, {"target": "z"}, "x, mix, y"),
        (lambda frame: frame, {"target": "y", "inputs": ["y"]}, "cannot be an input"),
    ],
)
def test_what_cannot_be_fitted_is_explained(frame, change, options, cause):
    with pytest.raises(InputError, match=cause):
        make_dataset(change(frame), **options)


def test_a_dataframe_gets_the_same_decisions_as_its_file(frame, read_text):
    odd = pd.DataFrame(
        {
            0: frame.x.map("{:.3f}".format),
            1: pd.array([None, *range(5, 3 * N, 3)], "Int64")[:N],
            2.5: frame.x > 0.5,
            "mix": frame.mix.astype("category"),
            "y": frame.y.astype(object),
        }
    ).set_index(HOURS.rename("t"))[::-1]
    direct, saved = make_dataset(odd), make_dataset(read_text(odd.to_csv()))
    assert (direct.schema.names, direct.ordered) == (saved.schema.names, True)
    assert [each.categories for each in direct.schema.inputs] == [
        each.categories for each in saved.schema.inputs
    ]
    np.testing.assert_array_equal(direct.X, saved.X)
    np.testing.assert_array_equal(direct.schema.values(odd.set_axis([7] * N)), direct.X[::-1])


def test_names_match_despite_case_and_spaces():
    assert find_column(["Flow rate", "温度(℃)"], " flow RATE ") == "Flow rate"
    assert find_column(["Flow rate", "温度(℃)"], "温度（℃）") == "温度(℃)"
    assert find_column(["T", "t"], "t") == "t"
    with pytest.raises(InputError, match="lacks: T"):
        Schema((Column("T"), Column("t")), (Column("y"),)).values(pd.DataFrame({"t": [1]}))


SCHEMA = Schema((Column("Temp"), Column("grade", ("01", "304", "316L", "None"))), (Column("y"),))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,GRADE, temp ,y\n007,304,20.5,\n", [[20.5, 1]]),
        ("Temp,grade\n1,1\n2,304.0\n3,304\n4,316l\n", [[1, 0], [2, 1], [3, 1], [4, 2]]),
        ("Temp,grade\n2,\nNA,None\n3,430\n", [[2, np.nan], [np.nan, 3], [3, -1]]),
        ("Temp,grade\n,316L\n", [[np.nan, 2]]),
        ("Temp,grade\n,316L\n5,316L\n", [[np.nan, 2], [5, 2]]),
    ],
)
def test_rows_to_predict(read_text, text, expected):
    values = SCHEMA.values(read_text(text))
    np.testing.assert_array_equal(values, expected)


def test_rows_to_predict_need_no_header_if_the_training_file_had_none(frame, read_text):
    table = read_text(frame[["y", "x", "mix"]].to_csv(header=False, index=False))
    schema = make_dataset(table, target="column 1").schema
    for text in ("0.5,B", ",0.5,B", "9,0.5,B"):
        assert schema.values(read_text(text)).tolist() == [[0.5, 1]]
    with pytest.raises(InputError, match="lacks: Temp, grade"):
        SCHEMA.values(read_text("0.5,304"))


def test_text_where_a_number_is_needed_is_named(read_text):
    with pytest.raises(InputError, match="row 2 has “hot”"):
        SCHEMA.values(read_text("Temp,grade\nhot,304\n"))


def test_signs_are_levels_and_spellings_are_one_category(frame):
    frame = frame.assign(x=["+", "-"] * 15, mix=["Steel", "steel ", "None"] * 10)
    assert [column.categories for column in make_dataset(frame).schema.inputs] == [
        ("+", "-"),
        ("None", "Steel"),
    ]


def test_levels_that_resemble_gaps_or_clocks_are_categories(frame):
    frame = frame.assign(x=["None", 5, 10] * 10, mix=["1:10", "1:20"] * 15, ion=["Na", "K", "NA"] * 10)
    categories = [column.categories for column in make_dataset(frame).schema.inputs]
    assert categories == [("10", "5", "None"), ("1:10", "1:20"), ("K", "Na")]


def test_the_encoder_fills_gaps_from_its_training_rows_alone():
    schema = Schema(
        (Column("x"), Column("c", tuple("ABC")), Column("on", ("no", "yes")), Column("gone")), (Column("y"),)
    )
    training = np.array([[1, 0, 0, np.nan], [2, 0, 1, np.nan], [9, 1, 1, np.nan], [np.nan, 2, 1, np.nan]])
    new = np.array([[np.nan, -1, np.nan, np.nan], [-1, 1, 0, 5]])
    encoded = Encoder.fit(schema.inputs, training).transform(new)
    assert encoded.tolist() == [[2, 0.5, 0.25, 0.25, 0.75, 0], [-1, 0, 1, 0, 0, 5]]


STEPS = pd.date_range("2023-12-20 08:00", periods=N, freq="13h")


@pytest.mark.parametrize(
    "columns",
    [
        {"clock": STEPS.strftime("%H:%M"), "day": STEPS.strftime("%Y-%m-%d")},
        {"day": STEPS.strftime("%Y-%m-%d"), "weekday": STEPS.day_name(), "clock": STEPS.strftime("%H:%M")},
        {"when": [f"{step.month}月{step.day}日 {step.hour}:00" for step in STEPS]},
        {"day": STEPS.strftime("%d-%b")},
        {"time": STEPS.strftime("%Y%m%d%H%M%S").astype(int)},
        {"时间": 1_700_000_000 + 60 * np.arange(N)},
        {"when": pd.date_range("2024-03-01", periods=N, freq="h").strftime("%m/%d/%Y %H:%M")},
    ],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_logs_are_put_in_order_however_their_times_are_spelt(frame, columns, direction):
    dataset = make_dataset(frame.assign(**columns)[::direction], target="y")
    assert dataset.ordered
    np.testing.assert_array_equal(dataset.y, frame["y"])


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("Batch No", 2400 + np.arange(N) // 3, "id"),
        ("column 1", 7 + 3 * np.arange(N), "id"),
        ("Viscosity index", 90 + 3 * np.arange(N), "number"),
        ("Age (days)", 1 + np.arange(N), "number"),
        ("T", ["2O", "3o", *[20, 30] * 14], "number"),
    ],
)
def test_ids_and_measurements_that_resemble_them(frame, name, values, kind):
    assert column_kinds(as_table(frame.assign(**{name: values})))[name] == kind


def test_short_labels_match_despite_case_but_cobalt_is_not_carbon_monoxide(frame):
    mixed = frame.assign(mix=["A", "a", "No", "no ", "Co", "CO"] * 5)
    assert make_dataset(mixed).schema.inputs[1].categories == ("A", "CO", "Co", "No")


def test_a_last_column_with_many_words_is_not_passed_over_for_an_input(frame):
    with pytest.raises(InputError, match=r"“y” must hold numbers.*lost"):
        make_dataset(frame.assign(y=["lost"] * 18 + frame["y"].tolist()[18:]))


def test_one_matlab_output_does_not_predict_another():
    columns = ["X[1]", "X[2]", "Y[1]", "Y[2]"]
    frame = pd.DataFrame(np.random.default_rng(0).random((N, 4)), columns=columns)
    assert make_dataset(frame).schema.names == columns[:2]
    assert make_dataset(frame[columns[2:]]).schema.names == ["Y[1]"]


def test_a_category_that_reads_as_a_number_on_its_own_is_still_known(frame, read_text):
    schema = make_dataset(frame.assign(mix=["10mm", "20mm", "none"] * 10)).schema
    for new in (read_text("x,mix\n0.5,20mm\n"), pd.DataFrame({"x": [0.5], "mix": ["20mm"]})):
        assert schema.values(new).tolist() == [[0.5, 1]]


@pytest.mark.parametrize("options", [{"target": "z"}, {"target": "mix"}, {"ignore": ["x", "mix"]}])
def test_the_notes_on_reading_are_told_once_even_after_an_error(frame, tmp_path, options):
    (tmp_path / "runs.csv").write_text("Trial of 5 March\n" + frame.to_csv(index=False))
    heard = []
    with watching(lambda event: heard.append(str(event.note))), pytest.raises(InputError):
        make_dataset(tmp_path / "runs.csv", **options)
    assert sum("Rows skipped as titles" in each for each in heard) == 1


def test_a_remark_with_a_comma_among_whole_numbers_is_a_missing_value():
    cells = ["see note, page 2", *map(str, range(110, 400, 10))]
    dataset = make_dataset(pd.DataFrame({"x": cells, "w": np.sin(range(N)), "y": np.cos(range(N))}))
    np.testing.assert_array_equal(dataset.X[:, 0], [np.nan, *range(110, 400, 10)])


def test_a_target_may_be_named_by_a_number(frame):
    dataset = make_dataset(frame[["x", "y"]].set_axis([0, 1], axis=1), target=1)
    np.testing.assert_array_equal(dataset.y, frame["y"])


@pytest.mark.parametrize(("word", "stop"), [("water", "."), ("水", "。")])
def test_a_stray_full_stop_makes_no_category(frame, word, stop):
    dataset = make_dataset(frame.assign(mix=[word + stop, *["conc.", word] * 14, "conc."]))
    assert dataset.schema.column("mix").categories == ("conc.", word)
    np.testing.assert_array_equal(dataset.X[:, 1], [1, 0] * 15)


def test_a_saved_model_keeps_two_categories_that_differ_by_a_full_stop():
    assert [Column("mix", ("A", "A.")).value(each) for each in ("A", "a.")] == [0, 1]


@pytest.mark.parametrize(
    "words", [("ok", "nok"), ("i.O.", "n.i.O."), ("正常", "异常"), ("good", "defective")]
)
def test_the_same_words_are_a_verdict_beside_the_target_and_in_it(frame, words):
    frame.insert(2, "qc", np.where(frame["y"] > 0.5, *words))
    assert "qc" not in make_dataset(frame).schema.names
    assert make_dataset(frame, target="qc").schema.targets[0].event.values == words[:1]
