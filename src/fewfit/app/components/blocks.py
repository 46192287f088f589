"""A report's verdict and blocks on the page, from the plain form that outcome.py gives them."""

import base64
from collections.abc import Mapping

from nicegui import ui

from fewfit._utils.formatting import BLANK
from fewfit.app.components.widgets import box, bullets, card, grid, hint
from fewfit.app.state.outcome import Plain
from fewfit.messages import _
from fewfit.report.grid import Grid
from fewfit.report.opening import Opening


def show_summary(openings: Mapping[str, Opening], chosen: str) -> None:
    """Show one row for each response. A number and an event have different figures."""
    titles = list(dict.fromkeys(title for each in openings.values() for title, _value in each.figures))
    rows = [
        [name, each.status, *(dict(each.figures).get(title, BLANK) for title in titles)]
        for name, each in openings.items()
    ]
    tones = [each.grade + " chosen" * (name == chosen) for name, each in openings.items()]
    with card():
        grid(Grid([_("Response"), _("Verdict"), *titles], rows, (0, 1), tones)).classes("summary")


def show_opening(opening: Opening, response: str = "") -> None:
    with box(f"card verdict {opening.grade}"):
        with box("line spread"):
            ui.label(" · ".join(filter(None, [response, opening.status]))).classes("status")
            hint(opening.simulated)
        ui.label(opening.summary).classes("headline")
        ui.label(opening.headline)
        with box("figures"):
            for title, value in opening.figures:
                with ui.element():
                    hint(title)
                    ui.label(value).classes("figure")
        for title, advice in opening.problems:
            with box("failure"):
                ui.label(title).classes("status")
                ui.label(advice)
        ui.label(opening.inputs).classes("name")
        with ui.element():
            for sentence in opening.sentences:
                ui.label(sentence)
        bullets(_("{title}: {advice}", title=title, advice=advice) for title, advice in opening.advice)


def show_blocks(blocks: list[Plain]) -> None:
    with box("blocks"):
        for block in blocks:
            match block["kind"]:
                case "paragraph":
                    ui.label(block["text"])
                case "bullets":
                    bullets(block["items"])
                case "command":
                    show_command(block["text"])
                case "grid":
                    grid(Grid(**block["grid"]))
                case "folded":
                    with ui.expansion(block["title"]).props("dense"):
                        show_blocks(block["blocks"])
                case "chart":
                    with ui.element("figure").classes("wide" if block["wide"] else "narrow"):
                        show_svg(block["svg"], block["title"])
                        ui.label(block["title"]).classes("name")
                        hint(block["caption"])


def show_svg(svg: str, title: str) -> None:
    ui.element("img").props.update(
        src="data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode(), alt=title
    )


def show_command(text: str) -> None:
    with box("command"):
        ui.label(text)
        copy = ui.button(icon="content_copy", on_click=lambda: ui.clipboard.write(text))
        copy.props("flat round dense").tooltip(_("Copy"))
