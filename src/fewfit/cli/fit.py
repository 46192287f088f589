"""fewfit fit"""

import json
import re
from collections.abc import Callable
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

import click

import fewfit
from fewfit.api.options import CompareOptions
from fewfit.cli.command import subcommand
from fewfit.cli.options import PATH, folder_option, options_of, reading_options
from fewfit.cli.terminal import HOLDS_ROWS, say, tell
from fewfit.messages import Message, _


@subcommand("fit", Message("Compare models on a table, and save the one to use."))
@click.argument("data", type=PATH)
@options_of(CompareOptions)
@folder_option
@reading_options
def command(data: Path, out: Path | None, **options: Any) -> None:
    run_and_show(fewfit.compare, data, out or partial(default_folder, data.stem), **options)


def default_folder(stem: str, target: str) -> Path:
    """Each table and each of its targets gets a folder, so that one fit leaves the others alone."""
    own = stem + "-" + re.sub(r"[^\w.-]+", "_", target)[:40].strip("_")
    for name in chain([stem, own], (f"{own}-{number}" for number in count(2))):
        try:
            held = json.loads(Path(f"{name}-fewfit/results.json").read_bytes())
            if ", ".join(held.get("targets", [held["data"]["target"]])) == target:
                break
        except (AttributeError, KeyError, OSError, TypeError, ValueError):
            break
    return Path(f"{name}-fewfit")


def run_and_show(
    run: Callable[..., Any], data: Path, out: Path | Callable[[str], Path], **options: Any
) -> None:
    from fewfit.cli.progress import showing_progress
    from fewfit.cli.summary import show_study

    with showing_progress() as progress:
        study = run(data, out=out, progress=progress, **options)
    folder = out(study.plan.dataset.schema.title) if callable(out) else out
    show_study(study)
    say(_("The results are in {folder}", folder=str(folder)))
    say(_("Open the report in a browser: {path}", path=str(folder / "report.html")))
    tell(HOLDS_ROWS)
