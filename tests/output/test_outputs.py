import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewfit import InputError, compare, load
from fewfit._utils.commands import command_line
from fewfit.output.folder import MANIFEST, check_folder, replacing
from fewfit.reading.names import find_column

pytestmark = pytest.mark.usefixtures("few_trees")


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def write(folder, files, sources=()):
    with replacing(folder, sources) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


@pytest.fixture
def earlier(tmp_path):
    write(tmp_path / "out", {"a": "old a", "b": "old b", "models/c": "old c"})
    return tmp_path / "out"


def test_a_saved_study_has_every_file_and_strict_json(trials, tmp_path):
    trials["strength"] -= 13  # crosses zero, so MAPE is undefined
    study = compare(trials, models="rbf", folds=2, holdout=0.1, jobs=1, out=tmp_path)
    assert set(contents(tmp_path)) >= {
        *("model.fewfit", "models/rbf.fewfit", "models/ridge.fewfit"),
        *("results.json", "predictions.csv", "holdout.csv"),
    }
    results = json.loads((tmp_path / "results.json").read_bytes(), parse_constant=pytest.fail)
    figures = results["models"][results["saved"]]
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert figures["rmse"] == pytest.approx(
        np.sqrt(np.mean((predictions["rbf"] - predictions["actual"]) ** 2))
    )
    assert (figures["mape"], len(figures["fold_rmse"])) == (None, 2)
    assert results["checks"]["residuals"]["status"] == "not-applicable"
    assert {results["checks"][name]["status"] for name in ("explains", "sensitivity")} <= {
        "pass",
        "fail",
    }
    assert results["versions"]["numpy"] == np.__version__
    assert results["notes"] == [str(note) for note in study.notes]
    ridge = load(tmp_path / "models/ridge.fewfit")
    assert ridge.rmse == results["models"]["ridge"]["rmse"]
    assert not np.array_equal(ridge.predictor.errors.shape.scores, study.model.predictor.errors.shape.scores)


def test_the_data_hash_follows_the_values_and_not_the_file(trials, tmp_path):
    def digest(data):
        return compare(data, models="ridge", folds=2, jobs=1).plan.origin.data_hash

    trials.to_csv(tmp_path / "trials.csv", index=False)
    assert (
        digest(trials) == digest(tmp_path / "trials.csv") != digest(trials.assign(load=trials["load"] + 0.5))
    )


def test_a_new_run_replaces_its_own_files_and_no_others(earlier):
    (earlier / "notes.txt").write_text("mine")
    (earlier / "b").write_text("edited")
    write(earlier, {"a": "new a"})
    assert sorted(path.name for path in earlier.iterdir()) == [MANIFEST, "a", "b", "notes.txt"]
    assert [(earlier / name).read_text() for name in ("a", "b", "notes.txt")] == ["new a", "edited", "mine"]


@pytest.mark.parametrize("name", ["b", "new"])
def test_a_users_file_with_one_of_our_names_is_refused(earlier, name):
    (earlier / name).write_text("mine")
    before = contents(earlier)
    with pytest.raises(InputError, match="would be overwritten"):
        write(earlier, {"a": "new a", name: "ours"})
    assert contents(earlier) == before


def test_a_file_that_the_run_read_is_neither_replaced_nor_removed(earlier):
    with pytest.raises(InputError, match="would be overwritten"):
        check_folder(earlier, ["a"], [earlier / "a"])
    write(earlier, {"a": "new a"}, [earlier / "b"])
    assert (earlier / "b").read_text() == "old b"


def test_a_manifest_cannot_claim_a_file_outside_its_folder(earlier):
    outside = earlier.parent / "a"
    outside.write_text("old a")
    (earlier / MANIFEST).write_text((earlier / MANIFEST).read_text().replace('"a"', '"../a"'))
    write(earlier, {"b": "new b"})
    assert outside.exists()


@pytest.mark.parametrize("failing_move", range(7))
@pytest.mark.parametrize(("error", "raised"), [(KeyboardInterrupt,) * 2, (PermissionError, InputError)])
def test_a_failure_at_any_move_leaves_the_earlier_run_whole(
    earlier, monkeypatch, failing_move, error, raised
):
    before, moves, rename = contents(earlier), iter(range(100)), Path.rename

    def unreliable(source, destination):
        if next(moves) == failing_move:
            raise error
        return rename(source, destination)

    monkeypatch.setattr("fewfit._utils.files._PAUSES", ())
    monkeypatch.setattr(Path, "rename", unreliable)
    with pytest.raises(raised):
        write(earlier, {"a": "new a", "d": "new d"})
    assert contents(earlier) == before


def test_a_scanners_brief_lock_on_each_file_fails_no_run(earlier, monkeypatch):
    scanned, rename = set(), Path.rename

    def locked_at_first(source, destination):
        if source not in scanned:
            scanned.add(source)
            raise PermissionError
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", locked_at_first)
    write(earlier, {"a": "new a", "d": "new d"})
    assert len(scanned) > 3 and (earlier / "a").read_text() == "new a"


def test_a_failure_while_writing_leaves_nothing(trials, tmp_path, monkeypatch):
    monkeypatch.setattr("fewfit.output.files.write_report", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        compare(trials, models="ridge", folds=2, jobs=1, out=tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("mine", "out"),
    [
        ("out", "out"),
        ("out", "out/deeper"),
        ("out/models", "out"),
        ("out/results.json", "out"),
        ("out/models/ridge.fewfit", "out"),
    ],
)
def test_an_unusable_folder_is_refused_before_fitting(trials, tmp_path, mine, out):
    (tmp_path / mine).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / mine).write_text("mine")
    with pytest.raises(InputError, match="`out`"):
        compare(trials, models="rbf", out=tmp_path / out, progress=pytest.fail)
    assert contents(tmp_path) == {mine: b"mine"}


def test_names_stay_text_in_the_command():
    spelt = {
        "my data.csv": '"my data.csv"',
        "a&b": '"a&b"',
        ",": '","',
        "强度": "强度",
        "C:\\my dir\\": '"C:\\my dir\\\\"',
        "yield %": '"yield %"',
        "cost ($)": '"cost ($)"',
        "cost $US": 'cost" $"US',
        "a%PATH%": 'a"%"PATH"%"',
    }
    assert shlex.split(command_line(spelt, windows=False)) == list(spelt)
    assert command_line(spelt, windows=True) == " ".join(spelt.values())


@pytest.mark.parametrize("name", ['say "hi"', "$(x)", "$US", "%PATH%", "a`n", "a“; b”", "a$:b"])
def test_a_name_with_no_spelling_for_both_windows_shells_is_still_found(name):
    line = command_line([name], windows=True)
    assert not re.search("[$`“”]|%.*%", line)
    assert find_column([name, "other"], line.replace('"', "")) == name


def test_a_brief_lock_does_not_fail_a_rename(earlier, monkeypatch):
    locks, rename = iter([True, True]), Path.rename

    def scanned(source, destination):
        if next(locks, False):
            raise PermissionError(13, "In use", str(source))
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", scanned)
    write(earlier, {"a": "new a"})
    assert (earlier / "a").read_text() == "new a"


def test_a_finished_run_outlives_a_file_that_is_open(earlier, monkeypatch):
    before, rename = contents(earlier), Path.rename

    def locked(source, destination):
        if source == earlier / "b":
            raise PermissionError(13, "In use", str(source))
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", locked)
    with pytest.raises(InputError, match=r"out.b: In use.*kept in .*out-new1"):
        write(earlier, {"a": "new a", "b": "new b"})
    assert contents(earlier) == before
    assert (earlier.with_name("out-new1") / "b").read_text() == "new b"


@pytest.mark.parametrize("last_move", range(8))
def test_the_run_after_a_kill_recovers_the_folder(earlier, tmp_path, monkeypatch, last_move):
    before, moves, rename = contents(earlier), iter(range(100)), Path.rename

    def photographed(source, destination):
        rename(source, destination)
        if next(moves) == last_move:
            shutil.copytree(earlier, tmp_path / "killed")

    monkeypatch.setattr(Path, "rename", photographed)
    write(earlier, {"a": "new a", "b": "old b", "d": "new d"})
    check_folder(tmp_path / "killed", ["a", "b", "d", "models/c"])
    assert contents(tmp_path / "killed") == (before if last_move < 7 else contents(earlier))


def test_a_run_that_is_still_saving_is_left_alone(earlier):
    with replacing(earlier) as draft:
        (draft / "a").write_text("slow")
        check_folder(earlier, ["a"])
    assert (earlier / "a").read_text() == "slow"
