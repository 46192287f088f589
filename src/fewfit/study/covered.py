"""The region that a problem's rows cover, with the limits that its plan and its design add."""

from dataclasses import replace

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data import Dataset, Encoder, Structure
from fewfit.data.infer.design import ROWS_PER_INPUT
from fewfit.data.patterns import level_counts
from fewfit.data.statements.constraints import Constraint, parse
from fewfit.estimators.quadratic import MOST_FACTORS
from fewfit.estimators.surface.anova import aliased_squares, analyse_variance, estimate_coefficients
from fewfit.estimators.surface.design import Design
from fewfit.estimators.surface.least_squares import LeastSquares
from fewfit.estimators.surface.selection import choose
from fewfit.models import Region
from fewfit.models.uncertainty.limits import Diagonals, Limits, LinearLimits
from fewfit.study.scores import SIGNIFICANCE

_LEAST_TOLERANCE = 0.05  # of an arch, for settings that were rounded


def covered_region(data: Dataset, encoder: Encoder, lean: bool) -> Region:
    Z, structure = encoder.transform(data.X), data.structure.encoded(encoder.source)
    region = Region.fit(Z, structure, data.groups, lean)
    limits: list[Limits] = []
    if constraints := [each for text in structure.constraints for each in parse(text, data.schema.inputs)]:
        limits.append(LinearLimits.of(constraints, encoder.source, Z))
    if (mixture := data.structure.mixture) and len(Z) < ROWS_PER_INPUT * Z.shape[1]:  # no view would show it
        is_part = np.isin(np.arange(data.X.shape[1]), mixture.parts)
        if len(whole := Z[~np.isnan(data.X[:, is_part]).any(axis=1)]):
            total = Constraint("", is_part.astype(float), "=", mixture.total)
            limits.append(LinearLimits.of([total], encoder.source, whole))
    if not structure.ordered and (diagonals := _diagonals(Z, data.y, structure, region)):
        limits.append(diagonals)
    return replace(region, limits=tuple(limits))


def _diagonals(Z: Array, y: Array, structure: Structure, region: Region) -> Diagonals | None:
    """With aliased squares, the region ends where it matters more than the noise which factor curves."""
    three_levels = Z[:, level_counts(Z) == 3]
    at_centre = (three_levels > three_levels.min(axis=0)) & (three_levels < three_levels.max(axis=0))
    if len(np.unique(at_centre.T, axis=0)) == at_centre.shape[1] or Z.shape[1] > MOST_FACTORS:
        return None
    design = Design.of(Z, y, structure, structure.laid_out_logs)
    if not (squares := aliased_squares(design)):
        return None
    fit = LeastSquares.of(design, [*choose(design, None)[0].terms, *squares])
    test = next((row for row in analyse_variance(fit) if row.source == "curvature"), None)
    if not test or (test.p_value or 0) > SIGNIFICANCE:
        return None
    (curvature,) = (each.coefficient for each in estimate_coefficients(fit) if each.terms == squares)
    tolerance = max(_LEAST_TOLERANCE, np.sqrt(fit.squares / max(fit.dof, 1)) / (abs(curvature) or 1e-300))
    columns = np.array([design.factors[at].columns[0] for at, _ in squares])
    return Diagonals.of(Z, region.scaled(Z), columns, float(tolerance)) if tolerance < 1 else None
