"""A study as one offline page, with figures for a paper. All text is in the current language."""

from fewfit.report.content import Command, Grid, Section
from fewfit.report.drawing import Chart
from fewfit.report.page import FIGURE_FILES, write_report
from fewfit.report.sections import charts
from fewfit.report.verdict import Verdict, verdict

__all__ = [
    "FIGURE_FILES",
    "Chart",
    "Command",
    "Grid",
    "Section",
    "Verdict",
    "charts",
    "verdict",
    "write_report",
]
