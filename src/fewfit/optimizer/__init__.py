"""The best settings that a model knows of, and the experiments most worth running next."""

from fewfit.optimizer.answer import Answer, optimize

__all__ = ["Answer", "optimize"]
