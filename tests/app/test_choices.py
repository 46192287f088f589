"""What the app makes of the user's choices, with no browser."""

import re
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from babel.messages.extract import extract_from_dir
from prepared import make_dataset

import fewfit
from fewfit.app.state import typed
from fewfit.app.state.checklist import checklist_rows, confirm, give_role, set_category
from fewfit.app.state.roles import choose
from fewfit.app.state.stored import FlagChoice, Roles, Term, Training
from fewfit.app.wording import CONTROLS, as_control
from fewfit.data.schema import Column
from fewfit.data.statements.constraints import parse_sum
from fewfit.messages import InputError, catalog, language
from fewfit.options import TableOptions, declared, labels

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
    is_help = re.compile(r"cli|(api.)?options").match
    templates = {text for file, _, text, _, _ in found if not is_help(file) and not OUT_OF_REACH.search(text)}
    assert len(templates) > 500
    named = {keyword for text in templates for keyword in re.findall(r"\{setting\.(\w+)", text)}
    assert named <= set(CONTROLS)
    foreign = re.compile(
        r"(?<!\w)--[a-z]|\w\.(csv|json|html|xlsx|fewfit)\b|`|\b[a-z]+_[a-z]+\b|\b\w+=\S|models/"
    )
    shown = [re.sub(r"\{.*?\}", "", each) for text in templates for each in (text, catalog("zh")[text])]
    assert [
        text for text in shown if foreign.search(text) and not re.search("shift_jis|writetable", text)
    ] == []
    with language("en", as_control):
        assert as_control("horizon", "0") == "“The present value (a soft sensor)”"


def checklist(work):
    return {entry.name: entry for entry in checklist_rows(work.state.roles, work.source())}


def give(work, **roles):
    for name, role in roles.items():
        give_role(work.state.roles, work.source(), [checklist(work)[name]], role)


@pytest.mark.parametrize("role", ["settable", "measured", "result", "unused"])
def test_a_role_waits_while_its_column_is_the_target(work_on, dryer, role):
    work = work_on(dryer)
    give(work, blower=role)
    for target in ("blower", "heater", "moisture"):
        choose(work.state.roles, work.source(), "target", [target])
        assert work.source().dataset.schema.responses == [target]
        if target != "blower":
            assert (checklist(work)["blower"].role, checklist(work)["blower"].is_assumed) == (role, False)
            assert ("blower" in work.source().inputs) == (role in ("settable", "measured"))


def test_a_category_and_a_log_scale_wait_too(work_on, dryer):
    work = work_on(dryer.assign(line=[1, 2, 5] * 10))
    choose(work.state.roles, work.source(), "target", ["moisture"])
    give(work, line="settable", dose="settable")
    set_category(work.state.roles, work.source(), checklist(work)["line"], True)
    choose(work.state.roles, work.source(), "log", ["dose"])
    before = work.question("train")
    for target in ("line", "dose", "moisture"):
        choose(work.state.roles, work.source(), "target", [target])
        assert work.source().problem is None
    assert work.question("train") == before and (before["category"], before["log"]) == (["line"], ["dose"])


def test_flags_outlast_a_list_that_was_confirmed_for_another_target(work_on, dryer):
    work = work_on(dryer.assign(stopped=[0, 0, 1, 0, 0] * 6))
    flags = {"moisture": FlagChoice(column="stopped", values=["1"])}
    work.state.chosen.roles = Roles(targets=["heater"], censored=flags)
    confirm(work.state.roles, work.source())
    choose(work.state.roles, work.source(), "target", ["moisture"])
    assert work.source().dataset.sides.sum() == 6 and checklist(work)["stopped"].other_job


def test_a_closed_list_of_inputs_from_earlier_work_can_be_changed(work_on, dryer):
    work = work_on(dryer)
    work.state.chosen.roles = Roles(targets=["moisture"], inputs=["heater", "dose"])
    assert [entry.role for entry in checklist(work).values()] == ["settable", "unused", "settable"]
    give(work, blower="measured", dose="result")
    assert sorted(work.source().inputs) == ["blower", "heater"]


def test_confirming_leaves_a_question_on_groups_open(work_on, dryer):
    work = work_on(
        dryer.assign(
            batch=np.repeat(range(1, 7), 5), moisture=np.repeat([3, 9, 4, 12, 1, 7], 5) + dryer["heater"] / 9
        )
    )
    asked = [(question.about, question.columns) for question in work.source().questions]
    assert ("groups", ("batch",)) in asked
    confirm(work.state.roles, work.source())
    assert ("groups", ("batch",)) in [(each.about, each.columns) for each in work.source().questions]


def test_the_inputs_that_are_shown_are_those_that_are_used(work_on, trials):
    work = work_on(trials.assign(run=range(1, 41), strength_F=1.8 * trials["strength"] + 32))
    choose(work.state.roles, work.source(), "target", ["strength"])
    assert work.source().inputs == ["heat", "load", "alloy"]
    give(work, run="settable", load="unused", alloy="unused")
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
    assert work.source().targets == ["heat"] and "run" in work.source().inputs
    assert not {"load", "alloy"} & set(work.source().inputs)


def test_a_response_has_a_log_scale_for_as_long_as_it_is_one(work_on, trials):
    work = work_on(trials.assign(strength=trials["strength"].abs() + 1))
    choose(work.state.roles, work.source(), "log", ["strength"])
    assert [(each.name, each.log) for each in work.source().dataset.schema.targets] == [("strength", True)]
    choose(work.state.roles, work.source(), "target", ["heat"])
    assert work.state.roles.log == []


@pytest.mark.parametrize(
    ("job", "name"), [("target", "when"), ("block", "strength"), ("group", "when"), ("time", "strength")]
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


def test_repeats_are_part_of_the_question_only_when_asked_for():
    assert "repeats" not in typed.training_options(Training(), "train", False)  # as in an older app folder
    assert typed.training_options(Training(repeats="5"), "train", False)["repeats"] == 5
    with pytest.raises(InputError, match="from 1 to 100"):
        typed.training_options(Training(repeats="0"), "train", False)


def test_typed_parameters_are_read_as_on_the_command_line():
    plan = Training(models=["bp"], params={"bp": {"hidden": " 8,4 ", "trainer": ""}, "rbf": {"width": "2"}})
    assert typed.training_options(plan, "train", False)["params"] == {"bp": {"hidden": (8, 4)}}
    plan.params["bp"]["hidden"] = "many"
    with pytest.raises(InputError, match="“Hidden units” must"):
        typed.training_options(plan, "train", False)


def test_an_alarm_and_a_bound_are_read_as_their_column_is_written(work_on, dryer):
    work = work_on(dryer.assign(moisture=dryer["moisture"].map("{:.1f}%".format)))
    work.state.roles.bounds = {"moisture": ["10", "25,5%"]}
    assert work.source().dataset.bounds == (0.1, 0.255)
    work.state.ahead.above = "20"
    target = work.source().dataset.schema.targets[0]
    assert target.value(work.question("forecast")["above"]) == 0.2


def test_the_app_can_keep_and_name_every_option_of_a_table():
    orders = set(get_args(Roles.model_fields["split"].annotation))
    assert set(declared(TableOptions)) - {"target"} <= set(Roles.model_fields) | orders
    assert set(labels(TableOptions)) == set(declared(TableOptions))
