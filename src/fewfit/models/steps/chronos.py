"""Chronos-2, a pretrained forecaster, as one more member of a blend. It runs on this computer.

prediction = (1 − share)·the step's own + share·the median of Chronos-2
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Schema, Series
from fewfit.messages import InputError
from fewfit.runtime import checkpoint, note

REPOSITORY = "amazon/chronos-2"
_FILES = ("config.json", "model.safetensors")

# Limits chosen to bound the time, since each forecast takes a good part of a second.
_CONTEXT = 512
MOST_ORIGINS = 120  # that a backtest or a check forecasts from
_MOST_COVARIATES = 8
_AT_ONCE = 8  # origins between two chances to cancel


def is_installed() -> bool:
    return bool(find_spec("chronos") and find_spec("torch"))


@dataclass(frozen=True, eq=False)
class Chronos:
    folder: str  # of the weights, or "" for the hub's
    revision: str  # the hub's commit, or the SHA-256 of a folder's weights
    shares: Array  # for each step
    # The defaults are those of a file of 0.3.0.
    context: int = 512  # steps of history
    covariates: int = 8  # the most inputs that it reads

    @classmethod
    def find(cls, folder: str | None) -> "Chronos":
        """The weights in a folder or, without one, the hub's. It has no shares yet."""
        folder = str(Path(folder).expanduser().resolve()) if folder else ""
        return cls(folder, _locate(folder, None)[1], np.empty(0), _CONTEXT, _MOST_COVARIATES)

    def changes(
        self,
        series: Series,
        origins: Indices,
        schema: Schema,
        known: tuple[str, ...],
        steps: int,
        stride: int,
    ) -> Array:
        """Origins × steps: the median's change from the last value. Later rows give only known inputs."""
        pipeline = _load(self.folder, self.revision)
        numbers = [at for at, column in enumerate(schema.inputs) if not column.categories]
        columns = sorted(numbers, key=lambda at: schema.names[at] not in known)[: self.covariates]
        past, future = stride * np.arange(1 - self.context, 1), stride * np.arange(1, steps + 1)

        def task(origin: Indices) -> dict[str, Any]:
            y = series.at(origin, past, -1)
            offsets, level = past[np.isfinite(y).argmax() :], series.values[origin[0]]

            # From the latest value, since single precision would flatten a large one that varies little.
            def values(offsets: Indices, column: int) -> Array:
                return (series.at(origin, offsets, column) - np.nan_to_num(level[column])).astype(np.float32)

            return {
                "target": values(offsets, -1),
                "past_covariates": {str(at): values(offsets, at) for at in columns},
                "future_covariates": {
                    str(at): values(future, at) for at in columns if schema.names[at] in known
                },
            }

        found = [np.empty((0, steps))]
        for start in range(0, len(origins), _AT_ONCE):
            checkpoint()
            tasks = list(map(task, origins[start : start + _AT_ONCE, None]))
            quantiles, _means = pipeline.predict_quantiles(
                tasks, prediction_length=steps, quantile_levels=[0.5]
            )
            found += [np.asarray(each, float).reshape(1, steps) for each in quantiles]
        return np.vstack(found)


def _locate(folder: str, revision: str | None) -> tuple[Path, str]:
    """Where the weights lie, and their revision."""
    if not is_installed():
        raise InputError('auto-chronos needs more packages. Install them with: pip install "fewfit[chronos]"')
    if not folder:
        snapshot = _from_hub(revision)
        return snapshot, snapshot.name
    if not all((Path(folder) / name).is_file() for name in _FILES):
        raise InputError(
            "The folder {folder} must contain the files of Chronos-2: {names}.", folder=folder, names=_FILES
        )
    with (Path(folder) / _FILES[1]).open("rb") as weights:
        return Path(folder), hashlib.file_digest(weights, "sha256").hexdigest()


def _from_hub(revision: str | None) -> Path:
    """The network is used only if the weights are not on this computer yet."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = [try_to_load_from_cache(REPOSITORY, name, revision=revision) for name in _FILES]
    if not all(isinstance(path, str) for path in paths):
        note(
            "Downloading {name} from huggingface.co: 480 MB, once. Your table stays on this computer.",
            name=REPOSITORY,
        )
        try:
            paths = [hf_hub_download(REPOSITORY, name, revision=revision) for name in _FILES]
        except Exception as error:  # its HTTP library has errors of its own
            raise InputError(
                "{name} could not be downloaded ({reason}). Copy its files into a folder, and give that "
                "folder as the model's parameter weights.",
                name=REPOSITORY,
                reason=type(error).__name__,
            ) from error
    return Path(str(paths[0])).parent


@cache
def _load(folder: str, revision: str) -> Any:
    path, found = _locate(folder, revision)
    if found != revision:
        raise InputError(
            "The weights in {folder} are not those that the model was fitted with. Fit it again.",
            folder=str(path),
        )
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained(str(path), device_map="cpu")
