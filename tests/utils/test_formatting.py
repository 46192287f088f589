import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewfit._utils.formatting import Percentage, aligned, extent, number, with_interval, with_intervals


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0"), (2.5, "2.50"), (99.96, "100"), (12345.6, "12346"), (np.nan, "–")]
)
def test_numbers_keep_their_digits(value, text):
    assert number(value, 3) == text


def test_the_ends_of_a_narrow_range_differ():
    assert extent(np.array([298.00012, 298.00351])) == "298.0001 to 298.0035"


@pytest.mark.parametrize(
    ("figures", "texts"),
    [
        ((100000.4, 100000.2, 100000.6), ["100000.40", "100000.20", "100000.60"]),
        ((4.6e-7, 3e-7, 6e-7), ["4.6e-07", "3.0e-07", "6.0e-07"]),
        ((5432.1, 5187.6, 5671.3), ["5430", "5190", "5670"]),
        ((-0.001, -2.5, 2.4), ["0.0", "-2.5", "2.4"]),
        ((100, 0.52, 19_234), ["100", "0.52", "19000"]),
        ((2.345, 1.234, np.inf), ["2.3", "1.2", "–"]),
        (tuple(map(Percentage, (0.8771, 0.8594, 0.8947))), ["87.7%", "85.9%", "89.5%"]),
    ],
)
def test_a_prediction_gets_the_digits_that_its_interval_calls_for(figures, texts):
    assert with_interval(*figures) == texts


@settings(derandomize=True)
@given(
    st.floats(
        allow_nan=False, allow_infinity=False, allow_subnormal=False, min_value=-1e300, max_value=1e300
    ),
    st.integers(1, 12),
    st.booleans(),
)
def test_a_number_reads_back_to_its_digits(value, digits, zeros):
    assert float(number(value, digits, zeros=zeros)) == pytest.approx(
        value, rel=0.51 * 10 ** (1 - digits), abs=0
    )


def test_a_column_of_predictions_has_one_number_of_decimals():
    middles = np.array([9.5123, 104.2678, 55.0])
    reaches = np.array([0.9, 1.4, 1.2])
    assert with_intervals(list(middles), list(middles - reaches), list(middles + reaches)) == [
        ["9.5", "104.3", "55.0"],
        ["8.6", "102.9", "53.8"],
        ["10.4", "105.7", "56.2"],
    ]


def test_predictions_over_decades_keep_their_significant_digits():
    middles = np.array([0.01234, 5.678, 9876.0])
    assert with_intervals(list(middles), list(middles / 1.5), list(middles * 1.5))[0] == [
        "0.012",
        "5.7",
        "9900",
    ]


def test_settings_are_aligned_and_lose_no_digit():
    assert aligned([80.0, 79.25, 100000.5], 12) == ["80.00", "79.25", "100000.50"]


@settings(derandomize=True)
@given(st.floats(-1e200, 1e200), st.floats(1e-200, 1e200), st.floats(0.1, 10))
def test_a_prediction_reads_back_to_a_small_part_of_its_interval(value, reach, skew):
    reach = max(reach, 1e-9 * abs(value))
    text = with_interval(value, value - reach, value + skew * reach)[0]
    assert float(text) == pytest.approx(value, abs=0.06 * reach * max(1, skew))
