"""Chronos-2, a pretrained forecaster, whose median joins a blend. It runs on this computer."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Schema, Series
from fewfit.messages import InputError, Message
from fewfit.models.steps.pretrained import Pretrained, weights_folder
from fewfit.runtime import checkpoint, note

REPOSITORY = "amazon/chronos-2"
_FILES = ("config.json", "model.safetensors")
_HASH_LENGTH = 64  # of a SHA-256, where a commit has 40

# Limits chosen to bound the time, since each forecast takes a good part of a second.
_CONTEXT = 512
_MOST_ORIGINS = 120
_MOST_COVARIATES = 8
_AT_ONCE = 8  # origins between two chances to cancel

_WHEN_LOADING = Message("Give their folder in {setting.weights}.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Chronos(Pretrained):
    title = "Chronos-2"
    most_origins = _MOST_ORIGINS

    revision: str  # the hub's commit, or the SHA-256 of a folder's weights
    # The defaults are those of a file of 0.3.0.
    sha256: str = ""  # of the weights, wherever they came from
    context: int = 512
    covariates: int = 8  # the most inputs that it reads

    @classmethod
    def find(cls, folder: str | None) -> Self:
        """Identify the weights in a folder or, without one, the hub's. It has no shares yet."""
        _pipeline_class()  # a missing package is reported before any download
        advice = Message("Give their folder as the model's parameter weights.")
        folder = weights_folder(folder)
        path = _checked(folder, advice) if folder else _from_hub(None, advice)
        sha256 = _hash(path)
        return cls(
            folder=folder,
            revision=sha256 if folder else path.name,
            sha256=sha256,
            shares=np.empty(0),
            context=_CONTEXT,
            covariates=_MOST_COVARIATES,
        )

    def changes(
        self,
        series: Series,
        origins: Indices,
        schema: Schema,
        known: tuple[str, ...],
        steps: int,
        stride: int,
    ) -> Array:
        sha256 = self.revision if len(self.revision) == _HASH_LENGTH else self.sha256
        pipeline = _load(self.folder, self.revision, sha256)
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


@cache
def _load(folder: str, revision: str, sha256: str) -> Any:
    pipeline = _pipeline_class()
    path = _checked(folder, _WHEN_LOADING) if folder else _from_hub(revision, _WHEN_LOADING)
    if sha256 and _hash(path) != sha256:
        raise InputError(
            "The weights in {folder} are not those that the model was fitted with. Fit it again, or find "
            "those weights. {advice}",
            folder=str(path),
            advice=_WHEN_LOADING,
        )
    if folder and not sha256:  # 0.3.0 kept only the hub's commit
        note(
            "This model file has no hash of its weights, so those in {folder} cannot be checked. They must "
            "be revision {revision} of {name}.",
            folder=str(path),
            revision=revision,
            name=REPOSITORY,
        )
    return pipeline.from_pretrained(str(path), device_map="cpu")


def _pipeline_class() -> Any:
    try:
        from chronos import Chronos2Pipeline
    except ImportError as error:
        raise InputError(
            'auto-chronos needs more packages. Install them with: pip install "fewfit[chronos]"'
        ) from error
    return Chronos2Pipeline


def _checked(folder: str, advice: Message) -> Path:
    if not all(os.access(Path(folder, name), os.R_OK) for name in _FILES):
        raise InputError(
            "The folder {folder} lacks the files of Chronos-2: {names}. {advice}",
            folder=folder,
            names=_FILES,
            advice=advice,
        )
    return Path(folder)


def _hash(folder: Path) -> str:
    with (folder / _FILES[1]).open("rb") as weights:
        return hashlib.file_digest(weights, "sha256").hexdigest()


def _from_hub(revision: str | None, advice: Message) -> Path:
    """The network is used only if the weights are not on this computer yet."""
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    paths = [try_to_load_from_cache(REPOSITORY, name, revision=revision) for name in _FILES]
    if not all(isinstance(path, str) for path in paths):
        note(
            "Downloading {name} from {site}: 480 MB, once. Your table stays on this computer.",
            name=REPOSITORY,
            site=urlsplit(constants.ENDPOINT).hostname,
        )
        try:
            paths = [hf_hub_download(REPOSITORY, name, revision=revision) for name in _FILES]
        except Exception as error:  # its HTTP library has errors of its own
            raise InputError(
                "{name} could not be downloaded ({reason}). Set the environment variable HF_ENDPOINT to a "
                "mirror, or copy these files from another computer: {names}. {advice}",
                name=REPOSITORY,
                reason=type(error).__name__,
                names=_FILES,
                advice=advice,
            ) from error
    return Path(str(paths[0])).parent
