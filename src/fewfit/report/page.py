"""report.html, and the figures beside it."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from fewfit._utils.commands import command_line
from fewfit.forecasting.results import Forecast
from fewfit.messages import _, current_language
from fewfit.models.questions import OpenQuestion
from fewfit.report import fonts
from fewfit.report.content import Section, charts_in
from fewfit.report.drawing import Chart
from fewfit.report.forecast import forecast_sections
from fewfit.report.opening import Opening, verdict
from fewfit.report.sections import fit_sections
from fewfit.study.results import Study

_OPTION = re.compile(r"(?<![\w-])(--[a-z][a-z-]*)")
_CHARTS = (
    *("leaderboard", "predicted-actual", "errors", "by-row", "residuals", "autocorrelation", "blend"),
    *("bp-loss", "bayesian-trials", "importance", "responses", "forecast", "backtest", "steps"),
    *("calibration", "pso-convergence", "issa-convergence", "every-model", "contributions", "contours"),
    *("surface", "ternary", "pareto", "normal-plot", "samples", "repeats", "fitted-curves"),
    *("half-normal", "main-effects"),
)


def figure_files(responses: int, png: bool) -> list[str]:
    """List the files that may be written beside the page, so that a folder can be checked before fitting."""
    prefixes = [f"{number}-" for number in range(1, responses + 1)] if responses > 1 else [""]
    forms = ("svg", "png") if png else ("svg",)
    return [f"figures/{prefix}{name}.{form}" for prefix, name, form in product(prefixes, _CHARTS, forms)]


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fewfit.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    functions = {"_": _, "command_line": command_line, "prose": _prose}
    return environment.get_template("report.html", globals=functions)


def _prose(text: object) -> Markup:
    """Escape a text, and keep a browser from breaking a line at the hyphens of an --option."""
    return Markup(_OPTION.sub(r'<span class="option">\1</span>', str(escape(str(text)))))


def report_sections(study: Study) -> list[Section]:
    parts = forecast_sections(study) if isinstance(study, Forecast) else fit_sections(study)
    return [part for part in parts if part.blocks]


def charts(study: Study) -> dict[str, Chart]:
    """Return the report's figures by name, in its order. None is drawn until its `svg` is called."""
    return {chart.name: chart for chart in charts_in(report_sections(study))}


def render_page(
    title: str,
    about: str,
    verdicts: Mapping[str, Opening],
    parts: Sequence[Section],
    svgs: Mapping[str, str],
    footer: str = "",
    questions: Sequence[OpenQuestion] = (),
) -> str:
    numbers = {name: number for number, name in enumerate(svgs, 1)}
    content = {
        "verdicts": verdicts,
        "sections": parts,
        "svgs": svgs,
        "numbers": numbers,
        "questions": questions,
    }
    return _template().render(title=title, about=about, footer=footer, language=current_language(), **content)


def write_report(study: Study, path: Path, png: bool = False) -> None:
    """Write the page, and its figures into figures/ beside it. PNGs would more than double the time."""
    folder, parts, data = path.parent / "figures", report_sections(study), study.plan.dataset
    folder.mkdir(parents=True, exist_ok=True)
    svgs = {}
    for chart in charts_in(parts):
        svgs[chart.name] = chart.svg()
        (folder / f"{chart.name}.svg").write_bytes(svgs[chart.name].encode())
        if png:
            (folder / f"{chart.name}.png").write_bytes(chart.png())
    about = [
        data.name,
        _("Rows: {rows:,} · Inputs: {inputs}", rows=len(data.y), inputs=len(data.schema.inputs)),
    ]
    about += [_("Test rows: {rows:,}", rows=len(study.holdout.y))] if study.holdout else []
    footer = (
        _("Made by fewfit. Each figure is also saved as PNG and SVG, in the folder “figures”.")
        if png
        else _(
            "Made by fewfit. Each figure is also saved as SVG, in the folder “figures”. For PNGs, use "
            "{setting.png}."
        )
    )
    if png and not fonts.chinese_font() and any(map(_has_chinese, svgs.values())):
        footer += " " + _(
            "No Chinese font was installed, so the PNGs cannot show Chinese. Use the SVGs, or install one "
            "and fit again."
        )
    verdicts = {each.dataset.schema.label: verdict(each) for each in study.each()}
    title = _("Predicting {target}", target=data.schema.label)
    page = render_page(
        title, " · ".join(filter(None, about)), verdicts, parts, svgs, footer, study.plan.questions
    )
    path.write_bytes(page.encode(errors="replace"))  # a file's name may not be valid Unicode


def _has_chinese(text: str) -> bool:
    return any(unicodedata.east_asian_width(character) == "W" for character in set(text))
