"""Values as the model file's JSON has them. Reading checks each type, since exports write them into code."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from fewfit.messages import Translated
from fewfit.models.storage.archive import Arrays


class Codec(NamedTuple):
    write: Callable[[Any, Arrays], Any]
    read: Callable[[Any, Arrays], Any]


def _checked(node: Any, kind: type) -> Any:
    if not isinstance(node, kind):
        raise TypeError(f"{node!r} is no {kind.__name__}")
    return node


def _plain(kind: type) -> Codec:
    return Codec(lambda value, _: kind(value), lambda node, _: _checked(node, kind))


TEXT, FLAG, WHOLE = _plain(str), _plain(bool), _plain(int)
# JSON cannot write infinity or NaN, so they are text.
NUMBER = Codec(lambda x, _: float(x) if math.isfinite(x) else str(x), lambda node, _: float(node))
OBJECT = _plain(dict)  # of plain JSON, which is only ever shown
ARRAY = Codec(lambda array, arrays: arrays.write(array), lambda name, arrays: arrays.read(name))
TRANSLATED = Codec(
    lambda value, _: dict(value.texts),
    lambda node, _: Translated({code: _checked(node[code], str) for code in ("en", *node)}),
)


def array_keys(keys: str) -> dict[str, Any]:
    """Keys, apart by spaces, that each hold an array."""
    return dict.fromkeys(keys.split(), ARRAY)


def choice(*words: str) -> Codec:
    return Codec(TEXT.write, lambda node, _: words[words.index(node)])


def many(item: "Codec | Record") -> Codec:
    return Codec(
        lambda values, arrays: [item.write(value, arrays) for value in values],
        lambda nodes, arrays: tuple(item.read(node, arrays) for node in _checked(nodes, list)),
    )


def by_name(item: Codec) -> Codec:
    return Codec(
        lambda values, arrays: {name: item.write(value, arrays) for name, value in values.items()},
        lambda nodes, arrays: {name: item.read(node, arrays) for name, node in _checked(nodes, dict).items()},
    )


def or_null(codec: "Codec | Record") -> Codec:
    return Codec(
        lambda value, arrays: None if value is None else codec.write(value, arrays),
        lambda node, arrays: None if node is None else codec.read(node, arrays),
    )


class Record:
    """An object with these keys. A key whose attribute has another name is given as (attribute, codec).

    A key that is not known is ignored, and one that is absent takes the attribute's default. So a
    later version can add keys within one format.
    """

    def __init__(self, make: type, /, **keys: "Codec | Record | tuple[str, Codec | Record]") -> None:
        self.make = make
        self.keys: dict[str, Any] = {k: v if type(v) is tuple else (k, v) for k, v in keys.items()}
        self.parts: dict[str, Record] = {}

    def beside(self, **parts: "Record") -> "Record":
        """These attributes have no key. Their own keys stand in this object, beside the others."""
        self.parts = parts
        return self

    def write(self, value: Any, arrays: Arrays) -> dict[str, Any]:
        node = {key: codec.write(getattr(value, name), arrays) for key, (name, codec) in self.keys.items()}
        for name, part in self.parts.items():
            node |= part.write(getattr(value, name), arrays)
        return node

    def read(self, node: Any, arrays: Arrays) -> Any:
        given = (key for key in self.keys if key in _checked(node, dict))
        values = {self.keys[key][0]: self.keys[key][1].read(node[key], arrays) for key in given}
        return self.make(**values, **{name: part.read(node, arrays) for name, part in self.parts.items()})


def by_kind(**records: Record) -> Codec:
    """Make the codec for one of several records, told apart by the key `kind`."""
    kinds = {record.make: kind for kind, record in records.items()}
    return Codec(
        lambda value, arrays: {"kind": (kind := kinds[type(value)]), **records[kind].write(value, arrays)},
        lambda node, arrays: records[node["kind"]].read(node, arrays),
    )
