import runpy
import subprocess
import sys
import venv
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent.parent / "run.py"


def installing(folder, monkeypatch, dev):
    """A function that sets a copy of run.py up, and returns what it asked pip for, if anything."""
    (folder / "src").mkdir(parents=True)
    (folder / "src/module.py").write_text("first = 1")
    (folder / "run.py").write_bytes(SCRIPT.read_bytes())
    calls = []
    monkeypatch.setenv("PYTHONPATH", "")
    monkeypatch.setattr(
        venv, "create", lambda home, create=venv.create, **how: create(home, **how | {"with_pip": False})
    )
    monkeypatch.setattr(subprocess, "call", lambda words, cwd: calls.append(words) or 0)
    install = runpy.run_path(str(folder / "run.py"))["install"]

    def set_up():
        install(dev)
        return calls.pop() if calls else None

    return set_up


def test_an_old_python_is_told_which_it_needs(monkeypatch):
    main = runpy.run_path(str(SCRIPT))["main"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"3\.11 or newer, and this is 3\.9"):
        patch.setattr(sys, "version_info", (3, 9, 6))
        main("demo")


@pytest.mark.parametrize(("name", "dev"), [("plain", False), ("桌面", False), ("桌面", True)])
def test_users_and_chinese_folders_get_a_copy_that_follows_the_source(tmp_path, monkeypatch, name, dev):
    set_up = installing(tmp_path / name, monkeypatch, dev)
    assert "--editable" not in set_up()
    assert set_up() is None
    (tmp_path / name / "src/module.py").write_text("first = 2")
    assert "install" in set_up()


def test_a_link_from_a_failed_install_is_removed(tmp_path, monkeypatch):
    set_up, link = installing(tmp_path, monkeypatch, False), tmp_path / ".venv/Lib/site-packages/_fewfit.pth"
    link.parent.mkdir(parents=True)
    link.touch()
    set_up()
    assert not link.exists()


@pytest.mark.parametrize("fate", ["gone", "another version"])
def test_it_is_rebuilt_when_its_python_has_changed(tmp_path, monkeypatch, fate):
    set_up, home = installing(tmp_path, monkeypatch, False), tmp_path / ".venv"
    set_up()
    (home / "built for the old one").touch()
    if fate == "gone":
        for python in [*home.glob("bin/python*"), *home.glob("Scripts/python*")]:
            python.unlink()
    else:
        settings = (home / "pyvenv.cfg").read_text()
        (home / "pyvenv.cfg").write_text(settings.replace("version = 3.", "version = 2."))
    assert "install" in set_up() and not (home / "built for the old one").exists()
    assert set_up() is None
