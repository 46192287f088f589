"""fewfit optimize"""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fewfit
from fewfit.cli.command import option, subcommand
from fewfit.cli.options import (
    PATH,
    by_column,
    level_option,
    limits_by_column,
    table_out_option,
    tolerance_option,
)
from fewfit.cli.terminal import deliver, refuse_overwriting, say, show_table, tell
from fewfit.messages import Message, _

if TYPE_CHECKING:
    from fewfit.optimizer.answer import Answer
    from fewfit.report.drawing import Chart


@subcommand("optimize", Message("Find the best settings, or the experiments to run next."))
@click.argument("model", type=PATH, required=False, metavar="MODEL")
@option(
    "--maximize [SUM]...",
    Message("Maximise the prediction. Or name the response, or a sum of columns, to maximise."),
)
@option(
    "--minimize [SUM]...",
    Message(
        'Minimise the prediction, a response, or a sum such as "cost = 0.1*a + 2*b". Several goals give a '
        "trade-off."
    ),
)
@option(
    "--match VALUE", Message("Find settings whose prediction is this value, for a model of one response.")
)
@option("--fix COL=V...", Message("Hold an input at a number or a category."), callback=by_column)
@option(
    "--range COL=LO:HI[:STEP]...",
    Message(
        "Keep an input within limits; either end may be left out. With a step, it takes only LO, LO + STEP "
        "and so on. In its place, int gives whole numbers, and log a log scale."
    ),
    callback=limits_by_column,
)
@option(
    "--require TEXT...",
    Message('A linear constraint such as "a + b <= 100", or a spec such as "slump >= 20".'),
)
@tolerance_option
@option("--min-chance SHARE", Message("The lowest acceptable chance of meeting all specs."), default=0.9)
@option("--explore N", Message("Propose the next N experiments instead, up to 100."), type=int)
@option("--candidates FILE", Message("Choose those experiments from the rows of this table."), type=PATH)
@option("--extrapolate", Message("Allow settings outside the region that the data covers."))
@option(
    "--axis COL...", Message("Draw the window over this input. Give two. Default: those that matter most.")
)
@level_option
@table_out_option
def command(model: Path | None, out: Path | None, axis: tuple[str, ...], **question: Any) -> None:
    from fewfit.report.settings import observed_texts, settings_table

    model = model or _model_after_a_goal(question)
    refuse_overwriting(out, *filter(None, [model, question["candidates"]]))
    fitted = fewfit.load(model)
    answer = fewfit.optimize(fitted, **question)
    if answer.surroundings:
        answer.surroundings.axes(axis)  # a wrong name is refused before anything is written
    elif axis:
        tell(_("There is no window to draw. That takes a spec on a response, and no --explore."))
    if out or not sys.stdout.isatty():
        from fewfit.output.answers import annotated_settings

        deliver(annotated_settings(answer), out, fitted.schema.responses)
    if out or sys.stdout.isatty():
        headings, rows = settings_table(answer, range(len(answer.settings)))
        show_table(headings, rows)
    else:
        cells = [f"{name} = {text}" for name, text in observed_texts(answer).items()]
        tell(_("Best observed, row {row}: {cells}.", row=answer.observed.index[0], cells=cells))
    _show_window(answer, as_table=bool(out or sys.stdout.isatty()))
    tell(*answer.notes)
    if out:
        _write_beside(answer, out, axis)
    elif "compromise" in answer.settings:
        tell(_("With --out, the trade-off is also drawn as a figure."))
    elif answer.surroundings:
        tell(_("With --out, the window is also drawn as a figure."))


def _model_after_a_goal(question: dict[str, Any]) -> Path:
    """Find the model in `--maximize model.fewfit`, where the word after the option is no goal."""
    for goal in ("maximize", "minimize"):
        for text in filter(_is_file, question[goal]):
            question[goal] = ["" if each == text else each for each in question[goal]]
            return Path(text).expanduser()
    raise click.UsageError(_("{name} is missing.", name="MODEL"), click.get_current_context())


def _is_file(text: str) -> bool:
    with suppress(OSError):  # a long sum is no valid file name
        return Path(text).expanduser().is_file()
    return False


def _show_window(answer: "Answer", as_table: bool) -> None:
    """Show the window. Unless `as_table`, it goes to standard error, since the output holds the CSV."""
    if (window := answer.window) is None or window["low"].isna().all():
        return
    from fewfit.report.settings import marked_window, window_table

    table = window_table(marked_window(window, answer.schema), "compromise" in answer.settings)
    if as_table:
        say()
        say(table.title)
        show_table(table.headings, table.rows)
    else:
        tell(table.title, *(f"  {name}: {low} … {high}" for name, _setting, low, high, *_rest in table.rows))


def _write_beside(answer: "Answer", out: Path, axes: tuple[str, ...]) -> None:
    from fewfit import report
    from fewfit.report.settings import marked_window

    if "compromise" in answer.settings:
        tell(_("The trade-off is drawn in {path}", path=_draw(report.trade_off(answer), out)))
    if answer.window is not None:
        if len(answer.window):
            deliver(marked_window(answer.window, answer.schema), out.with_stem(f"{out.stem}-window"), ())
        tell(_("The window is drawn in {path}", path=_draw(report.window_map(answer, *axes), out)))


def _draw(chart: "Chart", out: Path) -> str:
    from fewfit._utils.files import atomic_write

    path, png = out.with_name(f"{out.stem}-{chart.name}.png"), chart.png()
    with atomic_write(path, lambda old: b"fewfit" in old.read_bytes()[:200]) as draft:
        draft.write_bytes(png)
    return str(path)
