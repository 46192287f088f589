"""What the app makes of the user's choices, with no browser."""

import re
from pathlib import Path

import pandas as pd
import pytest
from babel.messages.extract import extract_from_dir

import fewfit
from fewfit.app.state import typed
from fewfit.app.state.roles import choose
from fewfit.app.state.stored import Term, Training
from fewfit.app.wording import CONTROLS, as_control
from fewfit.data import make_dataset
from fewfit.data.schema import Column
from fewfit.data.statements.constraints import parse_sum
from fewfit.messages import InputError, catalog, language

# Messages that the app cannot meet, since it has no such option, or gives the value itself.
OUT_OF_REACH = re.compile(
    r"setting\.(cluster|jobs|out|port|test)\b|Dask|dask|my_model|model\.only|written as|must end in|row of X"
)


def test_no_message_names_a_flag_an_output_file_or_a_keyword():
    found = extract_from_dir(
        Path(fewfit.__file__).parent,
        directory_filter=lambda folder: True,
        keywords=dict.fromkeys(["_", "Message", "InputError", "note"]),
    )
    templates = {
        text for file, _, text, _, _ in found if not file.startswith("cli") and not OUT_OF_REACH.search(text)
    }
    assert len(templates) > 500
    named = {keyword for text in templates for keyword in re.findall(r"\{setting\.(\w+)", text)}
    assert named <= set(CONTROLS)
    foreign = re.compile(
        r"(?<!\w)--[a-z]|\w\.(csv|json|html|xlsx|fewfit)\b|`|\b[a-z]+_[a-z]+\b|\b\w+=\S|models/"
    )
    shown = [re.sub(r"\{.*?\}", "", each) for text in templates for each in (text, catalog("zh")[text])]
    assert [text for text in shown if foreign.search(text) and "shift_jis" not in text] == []
    with language("en", as_control):
        assert as_control("horizon", "0") == "“The present value (a soft sensor)”"


def test_the_inputs_that_are_shown_are_those_that_are_used(work_on, trials):
    work = work_on(trials.assign(run=range(1, 41), strength_F=1.8 * trials["strength"] + 32))
    choose(work.state.roles, work.source(), "target", ["strength"])
    assert work.source().inputs == ["heat", "load", "alloy"]
    choose(work.state.roles, work.source(), "inputs", ["run", "heat"])
    asked = work.question("train")
    assert (
        work.source().inputs
        == make_dataset(
            work.source().table, target=asked["target"], ignore=asked["ignore"], settable=asked["settable"]
        ).schema.names
        == ["heat", "run"]
    )
    choose(work.state.roles, work.source(), "target", ["heat"])
    work.state.table.reading["date_order"] = "dmy"
    assert (work.source().targets, work.source().inputs) == (["heat"], ["strength", "run", "strength_F"])


def test_a_response_has_a_log_scale_for_as_long_as_it_is_one(work_on, trials):
    work = work_on(trials.assign(strength=trials["strength"].abs() + 1))
    choose(work.state.roles, work.source(), "log", ["strength"])
    assert [(each.name, each.log) for each in work.source().dataset.schema.targets] == [("strength", True)]
    choose(work.state.roles, work.source(), "target", ["heat"])
    assert work.state.roles.log == []


@pytest.mark.parametrize(
    ("job", "name"), [("target", "when"), ("inputs", "when"), ("group", "when"), ("time", "strength")]
)
def test_a_column_gets_no_second_job(work_on, trials, job, name):
    work = work_on(trials.assign(when=pd.date_range("2024-01-01", periods=40)))
    before = work.state.model_dump()
    with pytest.raises(InputError, match="only one job"):
        choose(work.state.roles, work.source(), job, [name])
    assert work.state.model_dump() == before


@pytest.mark.parametrize(
    ("text", "value"), [("160,5", 160.5), (" 4.6e-07", 4.6e-7), ("１２", 12), ("1.605", 1.605)]
)
def test_typed_numbers(text, value):
    assert typed.number(text, "heat") == value


@pytest.mark.parametrize(
    ("text", "prompt"), [("", "Enter a value"), ("1,605", "1.605 or 1605"), ("hot", "needs a number")]
)
def test_a_gap_or_a_doubt_is_a_prompt(text, prompt):
    with pytest.raises(InputError, match=prompt):
        typed.number(text, "heat")


def test_picked_names_are_never_read_as_arithmetic():
    names = ["a", "b", "a + b", "2", 'pipe 1/2"', "温度(℃)", "-x"]
    text = typed.sum_text([Term(name=name, weight=str(weight)) for weight, name in enumerate(names, -2)])
    assert parse_sum(text, list(map(Column, names))).tolist() == [*range(-2, 5), 0]


def test_typed_parameters_are_read_as_on_the_command_line():
    plan = Training(models=["bp"], params={"bp": {"hidden": " 8,4 ", "trainer": ""}, "rbf": {"width": "2"}})
    assert typed.training_options(plan, "train", False)["params"] == {"bp": {"hidden": (8, 4)}}
    plan.params["bp"]["hidden"] = "many"
    with pytest.raises(InputError, match="“Hidden units” must"):
        typed.training_options(plan, "train", False)
