"""As a program, this compiles the radial kernels into the cache, while its parent compiles the trainer."""

import numpy as np

from fewfit.kernels.evidence import Covariance, make_process, negative_log_marginal_likelihood
from fewfit.kernels.radial import make_scorer, score_by_evidence, score_by_exact_evidence, weighted_units

if __name__ == "__main__":
    Z, t = np.eye(2), np.ones(2)
    settings, gradient = (Covariance(np.ones(5), *np.ones((3, 2))) for _ in range(2))
    negative_log_marginal_likelihood(gradient, make_process(Z, t, True, True, Z, t), settings)
    for score in (score_by_exact_evidence, score_by_evidence):
        score(np.empty(1), make_scorer(Z, t, 2, 1.0), Z[None], t[None], np.ones(1), True)
    weighted_units(Z, Z, t, t, t, True)
