"""The parts of a report. The page escapes all of it, so any string here may be a user's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from fewfit._utils.formatting import BLANK
from fewfit.messages import _
from fewfit.report.drawing import Chart
from fewfit.report.grid import Grid


@dataclass(frozen=True)
class Command:
    """Text to copy: a command or an equation."""

    kind: ClassVar = "command"
    text: str


@dataclass(frozen=True)
class Folded:
    """Detail that stays closed under its title until that is clicked."""

    kind: ClassVar = "folded"
    title: str
    blocks: Sequence["Block"]


Block = str | list[str] | Grid | Chart | Command | Folded  # a string is a paragraph, and a list is bullets


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    response: str = ""  # which of several it is about

    def of_response(self, position: int, name: str) -> "Section":
        """Start its figures' names with the response's position, since its name may not suit a file."""

        def renamed(block: Block) -> Block:
            if isinstance(block, Folded):
                return Folded(block.title, list(map(renamed, block.blocks)))
            return replace(block, name=f"{position}-{block.name}") if isinstance(block, Chart) else block

        return Section(self.title, list(map(renamed, self.blocks)), name)


def section(title: str, *blocks: Block | None) -> Section:
    return Section(title, [block for block in blocks if block])


def grid_of(rows: Sequence[Mapping[str, object]], left: Collection[int] = (0,), **looks: Any) -> Grid:
    """Make a table from cells by heading. A column that is blank throughout is left out."""
    headings = [heading for heading in rows[0] if any(row[heading] != BLANK for row in rows)]
    cells = [[row[heading] for heading in headings] for row in rows]
    return Grid(headings, cells, [position % len(headings) for position in left], **looks)


def folded_if_long(grid: Grid, most: int = 30) -> Grid | Folded:
    return Folded(_("All {count} rows", count=len(grid.rows)), [grid]) if len(grid.rows) > most else grid


def charts_in(parts: Sequence[Section | Block]) -> list[Chart]:
    nested = (charts_in(part.blocks) if isinstance(part, Section | Folded) else [part] for part in parts)
    return [block for blocks in nested for block in blocks if isinstance(block, Chart)]
