"""Headers of two rows, and rows of minimum and maximum. The tables are simulated."""

import numpy as np
import pytest
from prepared import make_dataset
from table_files import as_text

from fewfit import InputError, compare

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

VALUES = np.random.default_rng(0).uniform(10, 90, (20, 4)).round(1)
ROWS, NAMES = VALUES.tolist(), ["zinc", "heat", "dwell", "strength"]
LOW, HIGH, MEAN = (each.tolist() for each in (VALUES.min(0), VALUES.max(0), VALUES.mean(0).round(2)))
NUMBERED = [[f"S{at}", *row] for at, row in enumerate(ROWS)]


@pytest.mark.parametrize(
    "rows",
    [
        [NAMES, *ROWS, [], HIGH, LOW],
        [NAMES, *ROWS, [], MEAN, LOW, HIGH],
        [NAMES, *ROWS, [], LOW, [], HIGH],
        [NAMES, LOW, HIGH, [], *ROWS],
        [NAMES, [0] * 4, [100] * 4, [], *ROWS],
        [[*NAMES, "", ""], [0, 0, 0, 0, "", "<--最小值"], [99, 99, 99, 99, "", "<--最大值"], *ROWS],
        [[*NAMES, ""], *ROWS, [*LOW, "min value"], [*HIGH, "max value"], [*MEAN, "mean"]],
        [["id", *NAMES], ["Min", *LOW], ["Max", *HIGH], *NUMBERED],
    ],
)
def test_rows_of_extremes_are_no_samples(read_text, rows):
    table = read_text(as_text(rows))
    assert table.frame[NAMES].to_numpy().tolist() == ROWS
    assert any("Rows skipped" in str(note) for note in table.notes)


@pytest.mark.parametrize(
    "rows",
    [
        [NAMES, *ROWS[:-2], [], *ROWS[-2:]],
        [NAMES, *ROWS[:-2], LOW, HIGH],
        [[*NAMES, ""], *ROWS[:-1], [50, 50, 50, 99, "max strength"]],
        [["id", *NAMES], ["max", 99, 99, 99, 99], *NUMBERED[1:]],
        [["dose", "signal"], *([at, 2 * at] for at in range(1, 19)), [], [0, 0], [30, 60]],
    ],
)
def test_runs_that_only_resemble_extremes_are_kept(read_text, rows):
    assert len(read_text(as_text(rows)).rows) == 20


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Heat,Load,Strength,|,,7 d,28 d", "Heat,Load,Strength 7 d,Strength 28 d"),
        ("Heat,Load,Size,|,,Mean,SD", "Heat,Load,Size Mean,Size SD"),
        ("Curing,Mould,Curing,Unit|Heat,Load,Time,Cost", "Curing Heat,Mould Load,Curing Time,Unit Cost"),
        ("Oven,Mould,Curing,Yield|heat,load,time,", "Oven heat,Mould load,Curing time,Yield"),
        (",Mould,Curing,|Heat,load,time,Yield", "Heat,Mould load,Curing time,Yield"),
        ("X1,X2,X3,Y1|Heat,Load,Time (h),Yield", "Heat,Load,Time (h),Yield"),
        ("Inputs,,,Output|heat,load,time,yield", "heat,load,time,yield"),
        ("Age,Angle,Dwell,Yield|days,degrees,minutes,percent", "Age,Angle,Dwell,Yield"),
        ("Age,Angle,Dwell,Yield|float,float,float,float", "Age,Angle,Dwell,Yield"),
        ("T1,T2,P1,Y1|°C,K,bar,%", "T1,T2,P1,Y1"),
    ],
)
def test_two_header_rows_join_where_one_would_not_name_the_columns(read_text, header, names):
    assert read_text(header.replace("|", "\n") + "\n" + as_text(ROWS)).names == names.split(",")


def test_a_name_is_found_in_either_row_or_in_both(read_text):
    table = read_text("X1,X2,X3,Y1\nHeat,Load,Time,Yield\n" + as_text(ROWS))
    for target in ("y1", "Yield", "Y1 Yield"):
        schema = make_dataset(table, target=target, ignore=["X2"], bounds={"Y1": (0, 100)}, rises="X1").schema
        assert (schema.target, schema.names, schema.targets[0].rises) == (
            "Yield",
            ["Heat", "Time"],
            ("Heat",),
        )
    with pytest.raises(InputError, match="any of: Curing heat, Curing time"):
        make_dataset(
            read_text("Curing,Mould,Curing,Unit\nheat,load,time,cost\n" + as_text(ROWS)), target="Curing"
        )


def test_a_model_of_one_header_row_reads_a_table_with_both(read_text):
    one = read_text("Curing,Mould,Curing,Unit\n" + as_text(ROWS))
    both = read_text("Curing,Mould,Curing,Unit\nheat,load,time,cost\n" + as_text(ROWS))
    model = compare(one, models="ridge", effort="quick").model
    assert model.predict(both)["prediction"].tolist() == model.predict(one)["prediction"].tolist()
