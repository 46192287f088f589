import pickle
import re
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir

import fewfit
from fewfit._utils.commands import as_flag, flag
from fewfit.app.wording import as_control
from fewfit.cli import cli
from fewfit.messages import InputError, Message, catalog, language, locale_language


def fields(template):
    return sorted((name, spec) for _, name, spec, _ in Formatter().parse(template) if name)


@pytest.fixture(scope="module")
def templates():
    found = extract_from_dir(
        Path(fewfit.__file__).parent,
        method_map=[("**.py", "python"), ("**.html", "jinja2")],
        options_map={"**.html": {"silent": "false"}},
        keywords={"_": None, "Message": None, "InputError": None, "note": None},
        directory_filter=lambda folder: True,
    )
    return {message for _, _, message, _, _ in found if message}


def test_every_message_has_a_chinese_translation(templates):
    assert sorted(template for template in templates if not catalog("zh").get(template)) == []


def test_no_translation_is_left_over(templates):
    assert sorted(set(catalog("zh")) - templates) == []


def test_translations_keep_their_fields():
    assert [english for english, chinese in catalog("zh").items() if fields(english) != fields(chinese)] == []


def test_a_message_is_translated_when_shown():
    template = next(template for template in catalog("zh") if not fields(template))
    message = Message(template)
    with language("zh"):
        assert str(message) == catalog("zh")[template]
    assert str(message) == template


def test_users_text_is_not_a_template():
    assert str(Message("No {names}.", names=["{a}", "%s"])) == "No {a}, %s."


def test_errors_cross_processes_whole():
    assert str(pickle.loads(pickle.dumps(InputError("Row {row}.", row=3)))) == "Row 3."


@pytest.mark.parametrize(("name", "expected"), [("zh_CN.UTF-8", "zh"), ("de_DE.UTF-8", "en"), ("C", "en")])
def test_the_default_language_follows_the_locale(monkeypatch, name, expected):
    monkeypatch.delenv("LANGUAGE", raising=False)
    monkeypatch.setenv("LC_ALL", name)
    assert locale_language() == expected


def test_each_front_end_words_a_setting_for_itself():
    message = Message("{setting.header_row}, {setting.params}, {setting.encoding:gbk}")
    assert str(message) == "`header_row`, `params`, encoding='gbk'"
    with language("en", as_flag):
        assert str(message) == "--header-row, --set, --encoding gbk"
    with language("en", as_control):
        assert str(message) == "“Row of column names”, “Advanced”, “Encoding: gbk”"


def test_only_the_command_line_writes_flags_and_every_named_setting_exists(templates):
    flags = {name for command in cli.commands.values() for each in command.params for name in each.opts}
    named = {keyword for template in templates for keyword in re.findall(r"\{setting\.(\w+)", template)}
    assert {"decimal", "extrapolate"} <= named
    assert set(map(flag, named)) <= flags
    own = "".join(path.read_text(encoding="utf-8") for path in Path(fewfit.__file__).parent.glob("cli/*.py"))
    assert [text for text in templates if re.search("--[a-z]", text) and text[:30] not in own] == []


def test_an_errors_repr_is_filled_in():
    assert repr(InputError("Give {setting.above} or {name}.", name="x")) == "InputError('Give `above` or x.')"
