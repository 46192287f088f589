"""The section of a life test: the life that nine in ten survive, B10, at the settings that were tested."""

import numpy as np

from fewfit._utils.arrays import evenly
from fewfit._utils.formatting import number
from fewfit.data.flag_signs import is_named_as_life
from fewfit.messages import _
from fewfit.report.content import Section, section
from fewfit.report.grid import Grid
from fewfit.study.results import Study

_MOST_SETTINGS, _MOST_INPUTS = 12, 6  # that are listed
_LEVEL = 0.8  # of the interval whose lower end 90% pass


def life_section(study: Study) -> Section:
    title, data, predictor = _("Life that 90% survive (B10)"), study.dataset, study.saved.predictor
    if not predictor or data.is_event or not _is_life(study):
        return section(title)
    X = np.unique(data.X, axis=0)
    X = X[np.argsort(predictor.point(X), kind="stable")[evenly(len(X), _MOST_SETTINGS)]]
    found, inputs = predictor.distribution(X), data.schema.inputs
    shown = sorted(data.schema.names.index(each.name) for each in study.findings.influences[:_MOST_INPUTS])
    rows = []
    for x, b10, life in zip(X, found.interval(_LEVEL)[0], found.prediction, strict=True):
        settings = (inputs[at].text(x[at]) for at in shown)
        rows.append([*settings, number(max(b10, 0), 3), number(life, 3)])
    note = _(
        "Nine parts in ten are expected to outlast B10. It allows for the scatter of the parts and for the "
        "model's own error. At any other setting, it is the lower end of the 80% interval that predict gives."
    )
    headings = [*(inputs[at].name for at in shown), "B10", _("Predicted {target}", target=data.schema.target)]
    return section(title, Grid(headings, rows, note=note))


def _is_life(study: Study) -> bool:
    """By its name, or by run-outs on a log scale, which a detector that saturates seldom has."""
    data = study.dataset
    has_run_outs = (data.limit_sides > 0).any() and study.saved.learned_logs
    return bool(data.y.min() > 0 and (has_run_outs or is_named_as_life(data.schema.target)))
