"""How a result shows and saves itself. This is the one import that goes up the layers."""

from types import ModuleType


def output() -> ModuleType:
    """Import the module that words, draws and saves results."""
    from fewfit.output import display

    return display


class Displayed:
    """A result that shows a short summary: as text at a prompt, and as HTML in a notebook."""

    def __repr__(self) -> str:
        return output().as_text(self)

    def _repr_html_(self) -> str:
        return output().as_html(self)
