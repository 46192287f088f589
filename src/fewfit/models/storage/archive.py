"""The container of a model file: a zip of one JSON document and plain arrays. Nothing in it is ever run."""

import hashlib
import io
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from fewfit._utils.files import atomic_write
from fewfit.messages import InputError
from fewfit.models.storage.migration import from_format_1, with_structure
from fewfit.version import __version__

FORMAT_VERSION = 2
# Stated limits, so that a damaged file cannot fill the memory.
MAX_UNPACKED_BYTES = 1_000_000_000
_MAX_DOCUMENT_BYTES = 50_000_000
_DOCUMENT = "model.json"
# What a file may require of its reader.
_FEATURES = {"marks", "cubic", "cycles", "limits", "structure", "distribution", "blank", "formula", "event"}

Content = TypeVar("Content")


class Arrays:
    """The arrays of one file. Equal arrays are stored once, and read once."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._written: dict[bytes, str] = {}
        self._read: dict[str, np.ndarray] = {}

    def write(self, array: np.ndarray) -> str:
        content = io.BytesIO()
        np.save(content, array, allow_pickle=False)
        digest = hashlib.sha256(content.getvalue()).digest()
        if digest not in self._written:
            self._written[digest] = f"arrays/{len(self._written)}.npy"
            with self._archive.open(self._written[digest], "w") as member:
                member.write(content.getvalue())
        return self._written[digest]

    def read(self, name: str) -> np.ndarray:
        if name not in self._read:
            with self._archive.open(name) as member:
                self._read[name] = np.lib.format.read_array(member, allow_pickle=False)
        if self._read[name].dtype.kind not in "biuf":
            raise TypeError(f"{name} holds no numbers")
        return self._read[name]


def write_archive(
    path: str | os.PathLike[str], describe: Callable[[Arrays], dict[str, Any]], requires: list[str]
) -> None:
    """Write the whole file or nothing. Equal content gives equal bytes."""
    with atomic_write(Path(path).expanduser()) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        head = {
            "format": "fewfit",
            "version": FORMAT_VERSION,
            "written_by": __version__,
            "requires": requires,
        }
        text = json.dumps(head | {"model": describe(Arrays(archive))}, allow_nan=False)
        with archive.open(_DOCUMENT, "w") as member:
            member.write(text.encode())


def read_archive(path: str | os.PathLike[str], build: Callable[[Any, Arrays], Content]) -> Content:
    """`build` gets the model's part of the document, in the present format."""
    try:
        source = Path(path).expanduser().open("rb")
    except OSError as error:
        raise InputError("Cannot open {path}: {reason}.", path=str(path), reason=error.strerror) from error
    try:
        with source, ZipFile(source) as archive:
            document = _document(archive, str(path))
            model = from_format_1(document["model"]) if document["version"] == 1 else document["model"]
            arrays = Arrays(archive)
            return build(with_structure(model, arrays.read), arrays)
    except InputError:
        raise
    except Exception as error:  # zipfile, json, NumPy and the models raise all kinds on bytes that are wrong
        raise InputError(
            "{path} is not a fewfit model, or it is damaged or cut short. "
            "Give a .fewfit file that fewfit wrote, or copy it again.",
            path=str(path),
        ) from error


def _document(archive: ZipFile, name: str) -> dict[str, Any]:
    unpacked = sum(member.file_size for member in archive.infolist())
    if archive.getinfo(_DOCUMENT).file_size > _MAX_DOCUMENT_BYTES or unpacked > MAX_UNPACKED_BYTES:
        raise InputError(
            "{path} unpacks to more than a fewfit model can hold, so it was not read.", path=name
        )
    with archive.open(_DOCUMENT) as member:
        document = json.loads(member.read(_MAX_DOCUMENT_BYTES))
    if document["format"] != "fewfit":
        raise ValueError("another program's file")
    if document["version"] > FORMAT_VERSION or set(document.get("requires", ())) - _FEATURES:
        raise InputError(
            "{path} needs a newer fewfit: it was written by {version}. Upgrade fewfit to use it.",
            path=name,
            version=str(document["written_by"]),
        )
    return document
