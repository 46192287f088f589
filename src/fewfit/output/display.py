"""What a result does in a notebook: its summary as text or HTML, its figures, and saving."""

import io
from collections.abc import Sequence
from functools import partial
from html import escape

from matplotlib.figure import Figure
from rich.cells import cell_len

from fewfit._utils.formatting import printable
from fewfit.messages import InputError
from fewfit.output.files import save
from fewfit.report.drawing import styled
from fewfit.report.grid import Grid
from fewfit.report.page import charts
from fewfit.report.summaries import Panel, Part, summary
from fewfit.study.results import Study

__all__ = ["as_html", "as_text", "plot", "save"]

# Notebooks drop style sheets, and may be dark. So styles are inline, and text keeps the notebook's colour.
_TONES = {"good": "0,158,115", "unreliable": "213,94,0"}
_CARE = "230,159,0"
_LINE = "margin:0.3em 0"
_SCREEN_DPI = 130


def as_text(result: object) -> str:
    return "\n\n".join("\n".join(map(printable, _lines(part))) for part in summary(result))


def _lines(part: Part) -> list[str]:
    if isinstance(part, str):
        return [part]
    if isinstance(part, Panel):
        return [part.title, *part.lines, *(f"  - {item}" for item in part.items)]
    rows = [list(map(printable, row)) for row in (part.headings, *part.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, cell: str) -> str:
        space = " " * (widths[at] - cell_len(cell))
        return cell + space if at in part.left else space + cell

    lines = ("  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows)
    return list(filter(None, [part.title, *lines, part.note]))


def as_html(result: object) -> str:
    # The classes keep a notebook from setting a name such as a$b$ as mathematics.
    parts = "".join(map(_element, summary(result)))
    return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em">{parts}</div>'


def _tag(name: str, text: object, style: str = _LINE) -> str:
    return f'<{name} style="{style}">{escape(str(text))}</{name}>' if text or name != "p" else ""


def _element(part: Part) -> str:
    if isinstance(part, str):
        return _tag("p", part)
    if isinstance(part, Grid):
        return _table(part)
    style, tone = "margin:0.6em 0", _TONES.get(part.grade, _CARE)
    if part.grade:
        style += f";padding:0.3em 0.9em;border-left:4px solid rgb({tone});background:rgba({tone},0.1)"
    lines = _tag("p", part.title, f"{_LINE};font-weight:bold") + "".join(
        _tag("p", each) for each in part.lines
    )
    items = "".join(_tag("li", item, "margin:0.1em 0") for item in part.items)
    return f'<div style="{style}">{lines}' + f'<ul style="{_LINE}">{items}</ul>' * bool(items) + "</div>"


def _table(grid: Grid) -> str:
    def row(name: str, cells: Sequence[object]) -> str:
        sides = ("left" if at in grid.left else "right" for at in range(len(cells)))
        styles = (f"padding:0.2em 0.7em;text-align:{side}" for side in sides)
        return "<tr>" + "".join(map(partial(_tag, name), cells, styles)) + "</tr>"

    body = "".join(row("td", cells) for cells in grid.rows)
    table = f'<table style="{_LINE}"><thead>{row("th", grid.headings)}</thead><tbody>{body}</tbody></table>'
    note = _tag("p", grid.note, f"{_LINE};opacity:0.75;font-size:0.9em")
    return _tag("p", grid.title) + f'<div style="overflow-x:auto">{table}</div>' + note


def plot(study: Study, name: str) -> Figure:
    found = charts(study)
    # With several responses, each one's names start with its number.
    if not (chart := found.get(name) or found.get(f"1-{name}")):
        raise InputError("There is no figure {name}. Choose from: {names}.", name=name, names=list(found))
    figure = chart.figure()
    # Until pyplot is used, a notebook does not know how to show a figure.
    vars(figure)["_repr_png_"] = partial(_on_screen, figure)
    return figure


def _on_screen(figure: Figure) -> bytes:
    content = io.BytesIO()
    with styled(""):
        figure.savefig(content, format="png", dpi=_SCREEN_DPI)
    return content.getvalue()
