import csv
import io
import random

import numpy as np
import pandas as pd
import pytest

from fewfit import InputError
from fewfit.data.tables.table import as_table, read_table

ROWS = [[1.5, 20, 3.25], [2.5, 35, 4.75], [0.5, 10, 9.5], [4.5, 15, 1.25], [3.5, 50, 6.5]]
BODY = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
CLEAN = "a,b,y\n" + BODY


def said(table):
    return " ".join(map(str, table.notes))


def random_table(rng):
    count = rng.choice([6, 12, 40])
    makers = {
        "温度": lambda: round(rng.uniform(-50, 50), 2),
        "load (N)": lambda: rng.randrange(100, 90_000),
        "材料": lambda: rng.choice(["铸铁", "mild steel", "304L"]),
        "time": lambda: pd.Timestamp("2024-01-13") + pd.Timedelta(minutes=rng.randrange(20_000)),
        "ratio": lambda: round(rng.random(), 4) if rng.random() < 0.9 else np.nan,
    }
    names = rng.sample(list(makers), rng.randint(1, 5))
    frame = pd.DataFrame({name: [makers[name]() for _ in range(count)] for name in names})
    return frame.assign(抗压强度=[round(rng.uniform(1, 5000), 1) for _ in range(count)])


def in_a_random_dialect(frame, rng):
    delimiter = rng.choice(",;\t ")
    decimal = "." if delimiter == "," else rng.choice(".,")
    grouping = rng.choice(["", ","])
    dates = rng.choice(["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M %p", "%Y/%m/%d %H:%M"])
    missing = rng.choice(["NA", "N/A", "-", "#DIV/0!"] + [""] * (delimiter != " "))

    def spell(cell):
        if isinstance(cell, str | pd.Timestamp):
            return cell if isinstance(cell, str) else cell.strftime(dates)
        text = format(cell, grouping) if cell == cell else missing
        return text.translate(str.maketrans(".,", ",.")) if decimal == "," else text

    rows = [list(frame), *([spell(cell) for cell in row] for row in frame.itertuples(index=False))]
    if rng.random() < 0.3:
        rows.insert(1, ["mm"] * frame.shape[1])
    if delimiter == " ":
        lines = ["".join(cell.rjust(24) for cell in row) for row in rows]
    else:
        text, quoting = io.StringIO(), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        padding = [""] * rng.choice([0, 0, 2])
        csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(row + padding for row in rows)
        lines = text.getvalue().splitlines()
    lines.insert(rng.randrange(2, len(lines)), rng.choice(["", "# recalibrated, 2 times"]))
    above = rng.choice([[], ["Trials", ""], ["# rig 4", "# by: 王"]])
    return rng.choice(["\n", "\r\n", "\r"]).join(above + lines + rng.choice([[], [""], ["", "End"]]))


@pytest.mark.parametrize("seed", range(100))
def test_every_dialect_reads_back_the_same(read_text, seed):
    rng = random.Random(seed)
    frame = random_table(rng)
    text = in_a_random_dialect(frame, rng)
    table = read_text(text, rng.choice(["utf-8", "utf-8-sig", "utf-16", "gbk"]))
    pd.testing.assert_frame_equal(table.frame, frame, check_dtype=False, check_exact=True)


@pytest.mark.parametrize(
    "text",
    [
        "Results\n\n" + CLEAN,
        "Results,,\nOperator,Li,\nRate,100,\n,,\n" + CLEAN,
        "Inputs,,Output\n" + CLEAN,
        "in,in,out\n" + CLEAN,
        "a,b,y\nmm,kg,MPa\n" + BODY,
        "a,b,y\n-,-,-\n" + BODY,
        "a,b,y\n,,(MPa)\n" + BODY,
        "Inputs,,y\na,b,\n" + BODY,
        "sep=,\n" + CLEAN,
        "a,b,y\n---,---,---\n" + BODY,
        "a,b,y\n(1),(2),(3)\n" + BODY,
        "a,b,y\nMin,0,0\nMax,99,99\n" + BODY,
        CLEAN + "\nTwo samples broke,,\nChecked by,Li,2024-03-01\n",
        "# a,b,y\n" + BODY,
        "% a b y\n" + BODY.replace(",", " "),
        "a\tb\t\ty\n" + BODY.replace(",", "\t").replace("\t20", "\t\t20"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "，"),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", ",,\n"),
        CLEAN.replace("0.5,", "a,b,y\n0.5,"),
        CLEAN.replace("0.5,", "#9,9,9\nSecond day\n0.5,"),
        CLEAN.replace("0.5,", "小计,55,8\n0.5,"),
        CLEAN.replace("0.5,", "Mean,27.5,4\nSD,10.6,1.1\n0.5,"),
        "".join(f",,{line}\n" for line in CLEAN.split()),
        CLEAN.replace("\n", ",,\n").replace("4.75,,", "4.75,,check this"),
        CLEAN + "Total,130,25.25\n",
        CLEAN + "平均值,26,5.05\nSD,16.4,3.1\n",
        CLEAN + "Total,99,99\nChecked by,Li,\n",
        CLEAN + "12.5,130,25.25\n",
        CLEAN + "\nR2,0.98\nSigned,Li,Wang\n",
        CLEAN + "\n" * 200 + "\x1a",
    ],
)
def test_what_surrounds_a_table_is_not_data(read_text, text):
    frame = read_text(text).frame
    assert (list(frame), frame.to_numpy().tolist()) == (["a", "b", "y"], ROWS)


def test_skipped_rows_are_named_and_the_rest_keep_their_numbers(read_text):
    table = read_text("Title\n\n" + CLEAN + "Total,130,25.25\n")
    assert table.rows.tolist() == [4, 5, 6, 7, 8]
    assert "1, 9" in said(table)
    assert "#7" in said(read_text(CLEAN + "#7,1,2\n"))


def test_a_centre_point_and_a_level_called_max_are_data(read_text):
    assert len(read_text("a,b,c\n1,1,3\n1,3,1\n3,1,1\n3,3,3\n2,2,2\n").frame) == 5
    assert len(read_text("fan,y\nmin,1\nmax,5\nmin,2\nmax,7\nmin,3\nmax,9\n").frame) == 6


def test_rows_that_only_resemble_a_header_are_data(read_text):
    assert read_text("a,b,y\n0,1,2\n" + BODY).rows.tolist() == [2, 3, 4, 5, 6, 7]
    assert read_text("grade,y\n316L,1\n304,2\n304,4\n316L,3\n").rows.tolist() == [2, 3, 4, 5]
    assert read_text("12..5,1\n3,2\n4,4\n").rows.tolist() == [1, 2, 3]
    assert read_text("grade,mix\n304,A\n304,B\n316L,A\n").rows.tolist() == [2, 3, 4]


@pytest.mark.parametrize("first", ["1.5,20,3.25", "1.5,NA,3.25", ",,3.25", "1.5,2..0,3.25"])
def test_without_a_header_the_first_row_is_data(read_text, first):
    frame = read_text(BODY.replace("1.5,20,3.25", first)).frame
    assert list(frame) == ["column 1", "column 2", "column 3"]
    assert frame["column 3"].tolist() == [row[2] for row in ROWS]


@pytest.mark.parametrize("header", ["0,1,2", "900,902,904,octane", ",".join(map(str, range(900, 912)))])
def test_numbers_can_be_names(read_text, header):
    values = np.random.default_rng(0).random((6, header.count(",") + 1)).round(4)
    frame = read_text(header + "\n" + pd.DataFrame(values).to_csv(header=False, index=False)).frame
    assert (list(frame), frame.to_numpy().tolist()) == (header.split(","), values.tolist())


def test_the_header_row_can_be_named(read_text):
    assert list(read_text("p,q,r\n" + CLEAN, header_row=2).frame) == ["a", "b", "y"]
    assert list(read_text(BODY, header_row=1).frame) == ["1.5", "20", "3.25"]
    assert len(read_text("0,1,2\n" + BODY, header_row=0).frame) == 6


def test_repeated_and_blank_names_become_distinct(read_text):
    assert list(read_text("T,T,,T (2)\n1,2,3,4\n5,6,7,8\n").frame) == ["T", "T (3)", "column 3", "T (2)"]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("y\n1,5\n2,25\n", {"y": [1.5, 2.25]}),
        ("a,y\n1,5\n2,25\n", {"a": [1, 2], "y": [5, 25]}),
        ("1,5\n2,25\n", {"column 1": [1, 2], "column 2": [5, 25]}),
        ("A,2.5", {"column 1": ["A"], "column 2": [2.5]}),
        ("#,y\n1,5\n2,6\n", {"#": [1, 2], "y": [5, 6]}),
        ("id,y\n#1,5\n#2,6\n", {"id": ["#1", "#2"], "y": [5, 6]}),
        ("id,y\nA,4\n# 1 mix,5\n# checked\n%B,6\n", {"id": ["A", "# 1 mix", "%B"], "y": [4, 5, 6]}),
        ("# of passes,y\n1,5\n2,6\n", {"# of passes": [1, 2], "y": [5, 6]}),
        ("%C %Mn\n1 5\n2 6\n", {"%C": [1, 2], "%Mn": [5, 6]}),
        ("x,y\nA,1,5\nB,2,6\n", {"column 1": ["A", "B"], "x": [1, 2], "y": [5, 6]}),
        ("x,y\n1,4\n#2,5\n3,6\n", {"x": [1, 3], "y": [4, 6]}),
        ("% fat,y\n1,5\n2,6\n", {"% fat": [1, 2], "y": [5, 6]}),
        ("T (K) y\n1 5\n2 6\n", {"T (K)": [1, 2], "y": [5, 6]}),
        ("flow rate   y\n1   5\n2   6\n", {"flow rate": [1, 2], "y": [5, 6]}),
        ('"T\n(K)",note\n1,"a\n# b"\n2,"5"" pipe"\n', {"T (K)": [1, 2], "note": ["a\n# b", '5" pipe']}),
        ("id,x\n007,1\n12345678901234567890,2\n", {"id": ["007", "12345678901234567890"], "x": [1, 2]}),
        ("Device,X2\nRate,100\nt,v\n0,1.5\n1,2\n", {"t": [0, 1], "v": [1.5, 2]}),
        ("Rate,100\n\nmix,v\nA,1\nB,2\nC,4\n", {"mix": ["A", "B", "C"], "v": [1, 2, 4]}),
        ("motor,screw\nA,B\n", {"motor": ["A"], "screw": ["B"]}),
    ],
)
def test_small_tables(read_text, text, columns):
    assert read_text(text).frame.to_dict("list") == columns


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b,y\n", "no rows"),
        (CLEAN.replace("35", "1,035"), "Row 3 has 4 fields"),
        (CLEAN.replace(",35", "").replace(",", " "), "Row 3 has 2 fields"),
        (CLEAN.replace("35", '"35'), "Line 3 opens a quote"),
        (CLEAN + "\np,q,r\n" + BODY, "Row 8 looks like the header"),
        ("<html><table><tr><td>1</td></tr></table></html>", "HTML"),
        ("\0\1\2\3" * 20, "not a table"),
    ],
)
def test_a_file_that_cannot_be_read_safely_is_refused(read_text, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text)


def test_encodings(read_text):
    table = read_text("Débit,T (°C),y\n" + BODY, "cp1252")
    assert list(table.frame) == ["Débit", "T (°C)", "y"]
    assert "read as cp1252" in said(table)
    assert list(read_text("вес,b,y\n" + BODY, "cp1251", encoding="cp1251").frame) == ["вес", "b", "y"]
    for wrong in ("utf-8", "no-such-encoding"):
        with pytest.raises(InputError, match="encoding="):
            read_text("温度,b,y\n" + BODY, "gbk", encoding=wrong)


@pytest.mark.parametrize("units", ["-,°C,kN", "[s],[bar],[mm]"])
def test_a_row_of_units_is_no_header_when_lines_are_double_spaced(read_text, units):
    """Python's csv module writes such lines on Windows."""
    table = read_text(f"a,b,y\n{units}\n{BODY}".replace("\n", "\r\r\n"))
    assert list(table.frame) == ["a", "b", "y"]
    assert table.formats["y"].unit in ("kN", "mm")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="absent"):
        as_table(tmp_path / "absent.csv")


def test_read_table_warns_of_a_stray_cell_and_keeps_the_column_numeric(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN.replace("35", "12..5"))
    with pytest.warns(UserWarning, match=r"“b”.*“12\.\.5” \(row 3\)"):
        np.testing.assert_array_equal(read_table(tmp_path / "t.csv")["b"], [20, np.nan, 10, 15, 50])


@pytest.mark.parametrize("above", ["Operator,Li\n", "Sample:,A1\n", "Date,2024-03-01\n试验员,李\n", ""])
@pytest.mark.parametrize("units", ["", "kN,mm\n"])
def test_a_setting_over_two_columns_is_not_their_header(read_text, above, units):
    assert list(read_text(f"{above}load,y\n{units}1.5,2\n3,4.5\n5,7\n").frame) == ["load", "y"]


@pytest.mark.parametrize("header", ["Device,y\n-,mm\n", "load:,y:\nkN,mm\n"])
def test_a_header_that_resembles_a_setting_is_still_the_header(read_text, header):
    assert list(read_text(header + "1,2\n3,4.5\n5,7\n").frame) == header.split()[0].split(",")


def test_a_title_over_several_columns_names_none_of_them(read_text):
    text = "No,Factors,,y\nNo,T,p,y\n" + "".join(f"{row},2.5,{row}.5,7\n" for row in range(4))
    assert list(read_text(text).frame) == ["No", "T", "p", "y"]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [(word, "cp1252") for word in ("Größe", "Pressão", "CONCENTRAÇÃO", "Ääni", "µm", "T(°C)")]
    + [(word, "gbk") for word in ("温度", "ρ", "ΔP", "Δt", "损")],
)
def test_one_word_tells_the_encoding_however_often_it_stands(read_text, word, encoding):
    assert next(iter(read_text(f"{word},b,y\n" + BODY * 20, encoding).frame)) == word
    assert set(read_text("a,b,y\n" + f"{word},1.5,2\n" * 60, encoding).frame["a"]) == {word}


def test_the_last_settings_of_a_list_to_predict_are_kept(read_text):
    assert len(read_text("a,b\n1,1\n1,3\n3,1\n3,3\n\n2,2\n").frame) == 5
    assert len(read_text("case,a,b\nA,2,5\nB,3,6\nC,4,8\nD,7,7\nmin,1,2\nmax,9,9\n").frame) == 6


def test_a_label_written_once_holds_for_its_block_and_a_number_does_not(read_text):
    frame = read_text("mix,T,age,y\nA,20,3,1\n,,7,2\n,30,3,3\n,,7,4\nB,20,3,5\n,,7,6\n").frame
    assert ("".join(frame["mix"]), frame["T"].count()) == ("AAAABB", 3)


def test_a_run_at_the_mean_of_the_others_is_a_run(read_text):
    assert len(read_text(CLEAN + "\n2.5,26,5.05\n1.58,16.4,3.1\n").frame) == 7


@pytest.mark.parametrize(
    "header",
    [
        "No.,In,,Out,,Load\n,T,p,T,p,MPa\n",
        "No.,In,In,Out,Out,Load\n,T,p,T,p,MPa\n",
        ",In,,Out,,\nNo.,T,p,T,p,Load\n-,K,bar,K,bar,MPa\n",
    ],
)
def test_titles_tell_repeated_names_apart(read_text, header):
    table = read_text(header + "1,2.5,3,4,5,6\n2,3.5,4,5,6,7\n")
    assert table.names == ["No.", "In T", "In p", "Out T", "Out p", "Load"]


@pytest.mark.parametrize("end", ["", ","])
def test_one_name_may_stand_for_a_date_and_its_time(read_text, end):
    frame = read_text(f"when,counts,level{end}\n14/04/2025,06:00,900,44.9\n14/04/2025,06:30,904,45.1\n").frame
    assert (frame["counts"][0], frame["level"][0]) == (900, 44.9)


def test_twin_tables_side_by_side_are_refused(read_text):
    rows = "".join(f"{line},,{line}\n" for line in BODY.splitlines())
    with pytest.raises(InputError, match="side by side"):
        read_text("a,b,y,,a,b,y\n" + rows)
    assert read_text("a,b,c,,d,e,y\n" + rows).frame.shape == (5, 6)
