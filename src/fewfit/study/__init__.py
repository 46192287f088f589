"""Comparing models honestly: folds, scores, intervals and checks."""

from fewfit.study.comparison import compare
from fewfit.study.engine import run_study
from fewfit.study.results import Result, Study
from fewfit.study.runner import Progress
from fewfit.study.settings import Settings

__all__ = ["Progress", "Result", "Settings", "Study", "compare", "run_study"]
