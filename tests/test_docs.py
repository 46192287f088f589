"""Every `python` block and every fewfit command in an `sh` block runs, beside the demo's output."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from fewfit.cli import cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    for kind, body in re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S
    ):
        if kind == "python":
            yield body
        else:
            commands = (shlex.split(line, comments=True) for line in body.splitlines())
            yield from (words[1:] for words in commands if words[:1] == ["fewfit"])


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "fewfit-demo"
    assert cli.run(["demo", "--out", str(folder)]) == 0
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_examples_run(page, demo, run, tmp_path):
    shutil.copytree(demo, tmp_path / "fewfit-demo")
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, page.name, "exec"), names)
        else:
            status, _, errors = run(*example)
            assert status == 0, errors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
