"""`fewfit.export` checks the request, and writes the file."""

import os
from functools import partial
from importlib import import_module
from pathlib import Path

from fewfit._utils.arguments import checked
from fewfit._utils.files import atomic_write
from fewfit.exporting.formats import FORMATS
from fewfit.exporting.interface import describe_forecaster, describe_model
from fewfit.exporting.lowering.model import lower_model
from fewfit.exporting.lowering.window import lower_forecaster
from fewfit.messages import InputError, Message, Translated
from fewfit.models import LEVEL, Forecaster, Model
from fewfit.runtime import repeat, working

_LONGEST_HEADER = 2**20  # bytes of an existing file that are searched for fewfit's signature


@checked
def export(model: Model | Forecaster, path: str | os.PathLike[str], *, to: str, level: float = LEVEL) -> None:
    """Write the model as a file that runs without fewfit.

    Parameters
    ----------
    model : Model or Forecaster
        From a study, or from `load`.
    path : str or path
        The file to write. Only an earlier export is overwritten.
    to : {"excel", "python", "matlab", "c", "onnx"}
        Where the model will run.
    level : float, default=0.9
        The share of true values that its intervals should cover.
    """
    path = Path(path).expanduser()
    if Path(os.path.realpath(path)).suffix.lower() == ".fewfit":
        raise InputError("{path} is the name of a model file. Export to another name.", path=str(path))
    if to == "matlab" and path.suffix != ".m":
        raise InputError("MATLAB runs only files that end in .m, so {path} would not work.", path=str(path))
    if to == "excel" and path.suffix.lower() != ".xlsx":
        raise InputError("A workbook's name must end in .xlsx, so {path} would not open.", path=str(path))
    for other in (each for name, each in FORMATS.items() if to in FORMATS and name != to):
        if path.suffix.lower() == other.suffix:
            raise InputError(
                "{suffix} is the ending for {title}. Export to another name.",
                suffix=other.suffix,
                title=other.title,
            )
    content = export_bytes(model, to=to, level=level, name=path.stem)
    with atomic_write(path, partial(_is_earlier_export, content)) as draft:
        draft.write_bytes(content)


def _is_earlier_export(content: bytes, path: Path) -> bool:
    """Say whether it is an export of the same format. A workbook may hold cases, so it must be unchanged."""
    with path.open("rb") as file:
        old = file.read(_LONGEST_HEADER)
    if content.startswith(b"PK"):
        return content.startswith(old)
    signatures = Translated.of(Message("Written by fewfit {version}.", version="\0")).texts.values()
    return old[:2] == content[:2] and any(text.split("\0")[0].encode() in old for text in signatures)


@checked
@working(Message("Exporting the model"))
def export_bytes(model: Model | Forecaster, *, to: str, level: float = LEVEL, name: str = "model") -> bytes:
    """Return the content of the exported file, without writing it.

    Parameters
    ----------
    model, to, level : as for `export`
        What is exported, for which program, and with which intervals.
    name : str, default="model"
        The file's name without its suffix, after which a MATLAB function is named.
    """
    if to not in FORMATS:
        raise InputError("Cannot export to {to}. Choose from: {names}.", to=to, names=list(FORMATS))
    if isinstance(model, Forecaster) and not FORMATS[to].forecasts:
        raise InputError(
            "This model reads a history of rows, so it cannot be exported to a workbook. Choose from: "
            "{names}.",
            names=[name for name, each in FORMATS.items() if each.forecasts],
        )
    if isinstance(model, Forecaster) and model.pretrained:
        raise InputError(
            "{name} needs the pretrained {title}, so it cannot be exported. Fit auto, and export that.",
            title=model.pretrained.title,
            name=model.name,
        )
    if isinstance(model, Forecaster):
        program, interface = lower_forecaster(model, level), describe_forecaster(model, level)
    else:
        program, interface = lower_model(model, level), describe_model(model, level)
    content = import_module(f"fewfit.exporting.to_{to}").render(program, interface, name)
    repeat(*model.cautions(level))
    return content
