"""The fonts of figures. None is shipped: PNGs use the system's, and SVGs leave the choice to the viewer."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager

_LATIN = ("Arial", "Liberation Sans", "DejaVu Sans")
_CHINESE = ("Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC", "Source Han Sans SC", "SimHei")

VIEWER_FONTS = "Arial, 'Liberation Sans', 'Microsoft YaHei', 'PingFang SC', 'Noto Sans CJK SC', sans-serif"


def families() -> list[str]:
    """Installed fonts, in the order in which a glyph is looked for."""
    installed = {entry.name for entry in font_manager.fontManager.ttflist}
    return [name for name in (*_LATIN, chinese_font()) if name and name in installed]


@cache
def chinese_font() -> str | None:
    return _find_chinese() or _find_chinese_among_new_fonts()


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
