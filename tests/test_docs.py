"""The manual's examples run and print what the manual shows, and its links lead somewhere.

An example is a `python` block, or the fewfit commands of an `sh` block. The examples of a page run in
order, in a folder that holds the demo's output. A `text` block directly after an example is its output.
"""

import io
import os
import re
import runpy
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest

from fewfit.cli import cli

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

LINES = r"(?:(?!```).*\n)*"
EXAMPLE = re.compile(rf"^```(python|sh)\n({LINES})```\n(?:\n*```text\n({LINES})```)?", re.M)
NUMBER = re.compile(r"[-+−]?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?")
LEFT_OUT = "…"


@dataclass(frozen=True)
class Example:
    language: str
    code: str
    output: str

    def shown_lines(self):
        return [line for line in self.output.splitlines() if line.strip() not in ("", LEFT_OUT)]

    def commands(self):
        lines = (shlex.split(line, comments=True) for line in self.code.splitlines())
        return [words[1:] for words in lines if words[:1] == ["fewfit"]]

    def run(self, variables):
        """Returns what the example printed, on either stream. A page's Python blocks share `variables`."""
        printed = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)

        def text():
            return printed.buffer.getvalue().decode()

        with redirect_stdout(printed), redirect_stderr(printed):
            if self.language == "python":
                exec(compile(self.code, "example", "exec"), variables)
            else:
                for words in self.commands():
                    assert cli.run(words) == 0, f"fewfit {shlex.join(words)}\n{text()}"
        return text()


def examples(page):
    return [Example(*parts) for parts in EXAMPLE.findall(page.read_text(encoding="utf-8"))]


def masked(text):
    """The text without what may differ on another machine: figures, ties, widths and path separators."""
    text = re.sub(r"^= ", "", text, flags=re.M)
    text = re.sub(r"─+", "─", NUMBER.sub("#", text))
    return " ".join(text.replace("\\", "/").split())


def lines_not_printed(example, printed):
    """A shown line may be part of a printed one, so that a page can wrap a long message."""
    if os.name == "nt":  # whose shells need more values quoted
        printed = re.sub(r'(--[a-z-]+) "(\S+)"', r"\1 \2", printed)
    printed = masked(printed)
    return [line for line in example.shown_lines() if masked(line) not in printed]


def prose(page):
    return re.sub(rf"^```.*\n{LINES}```", "", page.read_text(encoding="utf-8"), flags=re.M)


def anchors(page):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "fewfit-demo"
    assert cli.run(["demo", "--out", str(folder)]) == 0
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_the_examples_print_what_is_shown(page, demo, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / "fewfit-demo")
    monkeypatch.chdir(tmp_path)
    variables, failures = {}, []
    for example in examples(page):
        printed = example.run(variables)
        if missing := lines_not_printed(example, printed):
            failures += [example.code, "The page shows:", *missing, "", "But it printed:", printed]
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


def test_shown_output_may_differ_in_its_figures_but_not_in_its_words():
    example = Example("sh", "", "= auto   3.74\n…\nThe error is\n-1.5e-03.\nThe bias is 2.\n")
    assert lines_not_printed(example, "  auto 12.1\n  bp 13\nThe error is 0.2.\n") == ["The bias is 2."]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_to_a_file_and_a_heading(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def test_the_reference_is_current():
    made = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert page == made, "Run python docs/make_reference.py"


@pytest.mark.parametrize("name", cli.commands)
def test_the_reference_names_every_option_under_its_command(name, capsys):
    assert cli.run([name, "--help"]) == 0
    in_help = set(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.M)) - {"--lang", "--help"}
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    section = page.split(f"\n## {name}\n")[1].split("\n## ")[0]
    assert set(re.findall(r"`(--[\w-]+)", section)) == in_help
