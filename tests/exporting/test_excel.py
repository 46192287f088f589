"""The workbook, recalculated by LibreOffice on new cases, gives what the model gives."""

import re
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from exported import execute, probes, tool, with_predictor

from fewfit import InputError, compare, export, export_bytes, forecast
from fewfit.data.schema import Column, Schema
from fewfit.messages import language
from fewfit.models.network import Envelope, Network
from fewfit.models.verdict import Verdict

pytestmark = pytest.mark.slow

HEADER = 5
OLD_FUNCTIONS = {
    *("ABS", "COUNTA", "EXACT", "EXP", "IF", "IFERROR", "INT", "LN", "MATCH", "MAX", "MIN", "MMULT"),
    *("POWER", "SIGN", "SQRT", "SUBSTITUTE", "SUM", "TANH", "TRANSPOSE", "TRIM", "ISLOGICAL", "NA", "OR"),
}
LABELS = ("=1+1", "a*", "007")


def cases_of(model):
    """Up to 25, as a user would type them: labels, blanks and an unseen category."""
    X = probes(model.only(model.schema.target), 6)
    frame = pd.DataFrame(X, columns=model.schema.names).map(lambda x: float(f"{x:.14g}")).astype(object)
    for column in filter(lambda column: column.categories, model.schema.inputs):
        frame[column.name] = frame[column.name].map(dict(enumerate(column.categories)) | {-1: "new"})
    return frame.dropna(how="all")


def read_cases(path, count):
    rows = openpyxl.load_workbook(path, data_only=True).worksheets[0].iter_rows(HEADER, values_only=True)
    header, *rows = rows
    return pd.DataFrame(rows[:count], columns=header)


@pytest.fixture(scope="module")
def models(fit, fitted, awkward, model, every_part, limited, scaled, recipe, laws, events):
    names = ["auto", "rbf", "pso-rbf", "bayes-issa-bp", "quadratic"]
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 1e-6, 40), "kind": rng.choice(LABELS, 40)})
    frame["y"] = np.sin(4e6 * frame["x"]) + (frame["kind"] == "007")
    (branch,) = (bp := fitted("bp")).predictor.network.branches
    held = Network((branch,), Envelope(0, -1, 1e8 + np.linspace(0, 1, 5)))
    several = compare(awkward.assign(root=awkward["wear"] ** 0.5), ["wear", "root"], models="ridge", folds=2)
    return {name: fitted(name) for name in names} | {
        "ridge": model,
        "parts": every_part,
        "recipe": recipe,
        **scaled,
        **limited,
        **laws,
        **events,
        "labels": fit(frame, "bp"),
        "switch": fit(
            frame.assign(kind=frame["kind"].map({"=1+1": "1", "a*": "False", "007": "True"})), "ridge"
        ),
        "one": fit(frame[["x", "y"]], "auto"),
        "held": with_predictor(bp, network=held, bounds=(1.0, np.inf)),
        "crowd": with_predictor(bp, network=Network((replace(branch, weight=1 / 60),) * 60)),
        "several": several.model,
    }


@pytest.fixture(scope="module")
def recalculated(models, tmp_path_factory):
    """openpyxl drops every stored value, so LibreOffice has to calculate them all. It is started once."""
    folder = tmp_path_factory.mktemp("workbooks")
    typed = {name: cases_of(model) for name, model in models.items()}
    typed["ridge"].loc[:2, ["alloy", "dose"]] = [[" IRON ", "1.5"], ["steel", " "], ["iron", "2 MPa"]]
    typed["switch"] = typed["switch"].astype(object)
    typed["switch"].loc[:5, "kind"] = [True, False, "TRUE", "false", 1, 0]
    typed["recipe"].loc[:2, "fibre"] = [np.nan, 0, -9999]
    typed["labels"].loc[:2, "x"] = [-9999, 999.9, -99]
    for name, model in models.items():
        export(model, folder / f"{name}.xlsx", to="excel", level=0.8)
        book = openpyxl.load_workbook(folder / f"{name}.xlsx")
        for (row, column), value in np.ndenumerate(typed[name].to_numpy()):
            cell = book.worksheets[0].cell(HEADER + 1 + row, 1 + column)
            cell.value = None if pd.isna(value) else value
            cell.data_type = {str: "s", bool: "b"}.get(type(value), "n")
            cell.number_format = (
                "General" if isinstance(value, bool) else cell.number_format
            )  # as when pasted
        book.save(folder / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    files = [f"{name}.xlsx" for name in models]
    execute(
        folder, tool("soffice"), profile, "--headless", "--convert-to", "xlsx", "--outdir", "done", *files
    )
    return {name: (cases, read_cases(folder / "done" / f"{name}.xlsx", 25)) for name, cases in typed.items()}


@pytest.mark.filterwarnings("ignore")
def test_every_kind_of_model_agrees_on_new_cases(models, recalculated):
    for name, (cases, got) in recalculated.items():
        assert got.iloc[len(cases) :].replace("", None).isna().all(axis=None), name
        got = got[: len(cases)].set_index(cases.index)
        if name == "ridge":
            assert got["prediction"][2] == "not a number"
            cases, got = cases.drop(2), got.drop(2)
        expected = models[name].predict(cases, 0.8)
        is_undefined = expected.filter(like="prediction").isna().any(axis=1)  # as a logarithm may be
        assert (got["in_range"][is_undefined] == "not a number").all()
        got, expected = got[~is_undefined], expected[~is_undefined]
        assert 0 < expected["in_range"].mean() < 1
        assert list(got["in_range"]) == list(expected["in_range"]), name
        figures = list(expected.filter(regex="(prediction|lower|upper)$"))
        # A cell keeps 16 digits, and the input near 1e8 needs half of them.
        tolerance = 1e-9 if name in ("one", "labels") else 1e-5
        np.testing.assert_allclose(
            got[figures].astype(float), expected[figures], tolerance, tolerance, err_msg=name
        )


def test_the_sheet_says_of_what_it_gives_the_chance(events, tmp_path):
    export(events["failed runs"], path := tmp_path / "m.xlsx", to="excel")
    assert (
        "the chance that a run fails to give “strength”"
        in openpyxl.load_workbook(path).worksheets[0]["A4"].value
    )


def test_it_opens_with_values_and_within_excels_limits(models, tmp_path):
    model = models["auto"]
    export(model, path := tmp_path / "m.xlsx", to="excel")
    first = read_cases(path, 1)
    expected = model.predict(first[model.schema.names])
    assert first["upper"][0] == pytest.approx(expected["upper"][0], rel=1e-6)
    assert first["in_range"][0] == expected["in_range"][0]
    for each in (model, models["crowd"]):
        export(each, path, to="excel")
        cells = (cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row)
        formulas = [getattr(cell.value, "text", cell.value) for cell in cells if cell.data_type == "f"]
        assert max(map(len, formulas)) < 8192
        assert max(np.cumsum([(c == "(") - (c == ")") for c in text]).max() for text in formulas) < 64
        assert set(re.findall(r"([\w.]+)\(", " ".join(formulas))) <= OLD_FUNCTIONS


@pytest.mark.parametrize("code", ["en", "zh"])
def test_names_stay_text_and_categories_have_lists(models, code, tmp_path):
    model = models["labels"]
    inputs = (
        replace(model.schema.inputs[0], name="=HYPERLINK(1)\x00"),
        replace(model.schema.inputs[1], name="lower"),
    )
    odd = replace(model, schema=Schema(inputs, (Column("@SUM(1)"),)))
    odd = replace(odd, responses=(replace(model.response, verdict=Verdict("unreliable")),))
    with language(code), pytest.warns(UserWarning):
        export(odd, tmp_path / "m.xlsx", to="excel")
        status = str(odd.verdict.status)
    book = openpyxl.load_workbook(tmp_path / "m.xlsx")
    cases, ranges, verdict = book.worksheets[:3]
    assert [(cell.value, cell.data_type) for cell in cases[HEADER][:2]] == [
        ("=HYPERLINK(1) ", "s"),
        ("lower (input)", "s"),
    ]
    (listed,) = (rule for rule in cases.data_validations.dataValidation if rule.type == "list")
    choices = [cell for (cell,) in ranges[listed.formula1.split("!")[1]]]
    assert {(cell.value, cell.data_type) for cell in choices} == {(label, "s") for label in LABELS}
    assert status in cases["A2"].value and status in [cell.value for cell in verdict["A"]]


def test_a_workbook_that_was_filled_in_is_kept(model, run, tmp_path):
    model.save(tmp_path / "m.fewfit")
    for _ in range(2):
        assert run("export", "m.fewfit", "--to", "excel")[0] == 0
    book = openpyxl.load_workbook("m.xlsx")
    book.worksheets[0]["A7"] = 42
    book.save("m.xlsx")
    run("export", "m.fewfit", "--to", "excel")
    assert sorted(path.name for path in tmp_path.glob("*.xlsx")) == ["m-kept1.xlsx", "m.xlsx"]
    assert openpyxl.load_workbook("m-kept1.xlsx").worksheets[0]["A7"].value == 42


def test_a_model_too_large_and_a_forecast_are_refused(every_part, monkeypatch):
    monkeypatch.setattr("fewfit.exporting.cell_formulas.MOST_CELLS", 5000)
    with pytest.raises(InputError, match=r"5,000 cells.*bp or ridge"):
        export_bytes(every_part, to="excel")
    log = pd.DataFrame({"level": np.sin(np.arange(80) / 3)})
    with pytest.raises(InputError, match="reads a history"):
        export_bytes(forecast(log, horizon=1, models="ridge").model, to="excel")
