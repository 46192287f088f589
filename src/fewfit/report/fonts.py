"""The fonts of figures. None is shipped: PNGs use the system's, and SVGs leave the choice to the viewer."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import product

from matplotlib import font_manager, get_data_path

_LATIN = ("Arial", "Liberation Sans", "DejaVu Sans")
_CHINESE = ("Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC", "Source Han Sans SC", "SimHei")

VIEWER_FONTS = "Arial, 'Liberation Sans', 'Microsoft YaHei', 'PingFang SC', 'Noto Sans CJK SC', sans-serif"


def families() -> list[str]:
    """List the installed fonts, in the order in which a glyph is looked for."""
    wanted = (*_LATIN, chinese_font())  # which may add to the installed ones
    installed = {entry.name for entry in font_manager.fontManager.ttflist}
    found = [name for name in wanted if name and name in installed]
    _settle(*found)
    return found


@cache
def chinese_font() -> str | None:
    return _find_chinese() or _find_chinese_among_new_fonts()


@cache
def _settle(*names: str) -> None:
    """Make matplotlib's choice of a file the same in every process, and silent.

    Of two versions of a font it takes the first, in a list that has no fixed order. It also complains on the
    terminal of a font that lacks a weight, as many Chinese fonts lack bold.
    """
    manager, own = font_manager.fontManager, get_data_path()
    manager.ttflist.sort(key=lambda entry: (not entry.fname.startswith(own), entry.fname))
    for name, weight in product(names, (400, 700)):
        nearest = min(
            (entry for entry in manager.ttflist if entry.name == name),
            key=lambda entry: (entry.style != "normal", manager.score_weight(weight, entry.weight)),
        )
        if nearest.weight != weight:
            manager.ttflist.append(replace(nearest, weight=weight))
    manager.addfont(manager.ttflist[0].fname)  # adding any font makes it forget its earlier choices


def _find_chinese() -> str | None:
    def rank(entry: font_manager.FontEntry) -> tuple[int, bool, str]:
        place = _CHINESE.index(entry.name) if entry.name in _CHINESE else len(_CHINESE)
        return place, "Sans" not in entry.name, entry.name

    for entry in sorted(font_manager.fontManager.ttflist, key=rank):
        # The last-resort font has a box for every character. 测 is in no font that is only Japanese.
        if entry.style == "normal" and "last" not in entry.name.lower():
            with suppress(OSError, RuntimeError):
                if font_manager.get_font(entry.fname).get_char_index(ord("测")):
                    return entry.name
    return None


def _find_chinese_among_new_fonts() -> str | None:
    """matplotlib lists the system's fonts once, and never notices one that is installed later."""
    known = {entry.fname for entry in font_manager.fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(OSError, RuntimeError, ValueError):
            font_manager.fontManager.addfont(path)
    return _find_chinese()
