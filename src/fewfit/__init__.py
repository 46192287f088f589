"""Fit, compare and trust small neural networks on small engineering tables."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `fewfit --help` loads no numerical library.
_HOMES = {
    "AutoRegressor": "estimators.auto",
    "BPRegressor": "estimators.bp",
    "BayesISSABPRegressor": "estimators.bayes_issa_bp",
    "InputError": "messages",
    "PSORBFRegressor": "estimators.pso_rbf",
    "RBFRegressor": "estimators.rbf",
    "compare": "study",
    "export": "exporting",
    "export_bytes": "exporting",
    "forecast": "forecasting.run",
    "load": "model",
    "optimize": "optimizer",
    "read_table": "tables",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewfit' has no attribute {name!r}")
    return getattr(import_module(f"fewfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
