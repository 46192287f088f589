"""What the user has said about a table. An answer to a question adds to it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import Any

from fewfit.data.schema import Limits
from fewfit.data.statements.flagged import OPTIONS, matched_flags, owner_and_column
from fewfit.data.structure import NEAR_REPEATS
from fewfit.messages import InputError, Setting
from fewfit.options import COLUMN_LISTS, ByResponse, TableOptions
from fewfit.reading import find_column, find_columns
from fewfit.reading.cells import label
from fewfit.reading.names import own_name

Keywords = Mapping[str, Any]  # some of the fields of `Stated`, or `reading`

_NAMED = re.compile(r"[^=]*[^<>=]=")  # as result=pass is, and >=5 is not
_EXCLUSIVE = (
    *(("inputs", "ignore"), *combinations(("ignore", "settable", "measured"), 2)),
    *(("block", "ignore"), ("block", "settable"), ("log", "ignore"), ("log", "category"), ("log", "block")),
    *product(("inputs", "settable", "measured", "block", "log"), OPTIONS.values()),
)


class Stated(TableOptions):
    """The table's options, as the detectors read them."""

    def matched(self, names: Sequence[str]) -> "Stated":
        """Spell each column as the table does, and refuse statements that contradict each other."""
        lists: dict[str, Any] = {job: find_columns(names, getattr(self, job)) for job in COLUMN_LISTS}
        flags: dict[str, Any] = {
            job: matched_flags(names, getattr(self, job), job) for job in OPTIONS.values()
        }
        named = lists | {job: [owner_and_column(names, key)[1] for key in flags[job]] for job in flags}
        for first, second in _EXCLUSIVE:
            if both := set(named[first]) & set(named[second]):
                raise InputError(
                    "“{name}” is named by both {first} and {second}.",
                    name=min(both),
                    first=Setting(first),
                    second=Setting(second),
                )
        if self.independent and (self.time or self.ordered or self.group):
            raise InputError("{setting.independent} cannot go with a time, an order or a group.")
        for denial, claim in (("unordered", "time"), ("unordered", "ordered"), ("ungrouped", "group")):
            if getattr(self, denial) and getattr(self, claim):
                raise InputError(
                    "Give {first} or {second}, not both.", first=Setting(claim), second=Setting(denial)
                )
        return replace(
            self,
            **lists,
            **flags,
            event=_by_response(names, self.event),
            trials=_by_response(names, self.trials),
            time=None if self.time is None else find_column(names, self.time),
            group=find_columns([*names, NEAR_REPEATS], [own_name(names, name) for name in self.by]),
            missing={find_column(names, name): marks for name, marks in (self.missing or {}).items()},
            blank={find_column(names, name): value for name, value in (self.blank or {}).items()},
            typo={find_column(names, name): values for name, values in (self.typo or {}).items()},
        )

    def knowledge(self, names: Sequence[str]) -> tuple[Mapping[str, Limits], list[str], list[str]]:
        """Give `bounds`, `rises` and `falls`, where a column may be named by either row of the header."""
        rises, falls = (
            [
                "=".join(own_name(names, part) for part in text.split("="))
                for text in ([way] if isinstance(way, str) else way)
            ]
            for way in (self.rises, self.falls)
        )
        return {own_name(names, name): ends for name, ends in (self.bounds or {}).items()}, rises, falls

    def adding(self, keywords: Keywords) -> "Stated":
        """Lists of columns grow, as they do when options are pasted after a command."""

        def joined(old: Any, new: Any) -> Any:
            if isinstance(new, Mapping):
                return {**(old or {}), **new}
            return [*(old or ()), *new] if isinstance(new, list | tuple) else new

        return replace(self, **{job: joined(getattr(self, job), new) for job, new in keywords.items()})

    @property
    def chosen(self) -> list[str]:
        """The columns that are stated to be inputs. A log scale may also be a response's."""
        return list(dict.fromkeys([*self.inputs, *self.settable, *self.measured, *self.block]))

    @property
    def flags(self) -> dict[int, Any]:
        """The flags by side, once they are `matched`."""
        return {side: getattr(self, job) or {} for side, job in OPTIONS.items()}

    def by_response(self, job: str) -> Mapping[str, str]:
        """Give `event` or `trials`, once they are `matched`. "" stands for any response."""
        return getattr(self, job) or {}

    def of_response(self, job: str, name: str) -> str | None:
        return self.by_response(job).get(name, self.by_response(job).get(""))

    @property
    def by(self) -> list[str]:
        """The columns of `group`."""
        return [self.group] if isinstance(self.group, str) else list(self.group or ())

    @property
    def says_order(self) -> bool:
        return bool(self.time or self.ordered or self.unordered or self.independent)

    @property
    def says_groups(self) -> bool:
        return bool(self.group or self.ungrouped or self.independent)


def _by_response(names: Sequence[str], given: ByResponse) -> dict[str, str]:
    if not isinstance(given, Mapping):
        texts = map(label, given if isinstance(given, list | tuple) else [] if given is None else [given])
        parts = (text.partition("=") if _NAMED.match(text) else ("", "", text) for text in texts)
        given = {name: value for name, _, value in parts}
    return {name and find_column(names, name): label(value) for name, value in given.items()}
