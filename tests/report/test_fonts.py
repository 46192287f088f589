"""A figure must not depend on what was drawn before it, or on how matplotlib happened to list the fonts."""

from dataclasses import replace

import pytest
from matplotlib.font_manager import fontManager

from fewfit.report import drawing, fonts
from fewfit.report.drawing import Chart


@pytest.fixture
def listed(monkeypatch):
    """Start as a new process would, whose matplotlib had listed these fonts and its own."""
    own = [entry for entry in fontManager.ttflist if "mpl-data" in entry.fname]

    def forget():
        fonts.chinese_font.cache_clear()
        fonts._settle.cache_clear()

    def listed(*entries):
        monkeypatch.setattr(fontManager, "ttflist", [*own, *entries])
        forget()

    yield listed
    forget()


def posing_as(name, file):
    return replace(next(entry for entry in fontManager.ttflist if entry.fname.endswith(file)), name=name)


def picture(text, **style):
    def draw():
        figure, (axes,) = drawing.panels(2, 1)
        axes.set_title(text, **style)
        return figure

    return Chart("name", "", "", draw).png()


def test_of_two_versions_of_a_font_the_same_is_always_used(listed, monkeypatch):
    monkeypatch.setattr(fonts, "_find_chinese_among_new_fonts", lambda: None)
    twins = posing_as("Arial", "DejaVuSerif.ttf"), posing_as("Arial", "DejaVuSansMono.ttf")
    pictures = []
    for entries in (twins, twins[::-1], twins[:1], twins[1:]):
        listed(*entries)
        pictures.append(picture("heat"))
    assert pictures[0] == pictures[1] and pictures[2] != pictures[3]


@pytest.mark.skipif(not fonts.chinese_font(), reason="no Chinese font is installed")
def test_even_the_first_figure_has_a_font_that_was_installed_after_matplotlib_listed_them(listed):
    listed()
    assert picture("温度") == picture("温度") != picture("压力")  # boxes would be alike


@pytest.mark.parametrize("weight", ["normal", "bold"])
def test_a_font_that_lacks_a_weight_is_used_without_complaint(listed, caplog, weight):
    listed(replace(posing_as("Arial", "DejaVuSerif.ttf"), weight=500))
    picture("heat", weight=weight)
    assert caplog.messages == []
