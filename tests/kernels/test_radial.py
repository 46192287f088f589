import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import RBF, Matern

from fewfit.estimators.ridge import solve_weights
from fewfit.kernels.evidence import Covariance, make_process, negative_log_marginal_likelihood, whitening
from fewfit.kernels.radial import make_scorer, score_by_error, score_by_evidence, score_by_exact_evidence
from fewfit.models.network import Factored, Radial

SHAPES = ["gaussian", "matern"]


def reference_units(shape, widths):
    return RBF(widths) if shape == "gaussian" else Matern(widths * np.sqrt(5), nu=2.5)


def sample(rows, inputs=3):
    rng = np.random.default_rng(rows)
    Z = rng.normal(size=(rows, inputs))
    return rng, Z, np.sin(Z[:, 0]) + 0.2 * rng.normal(size=rows)


@pytest.mark.parametrize("shape", SHAPES)
def test_units_match_scikit_learns_kernels(shape):
    rng, Z, _ = sample(20)
    widths = rng.uniform(0.3, 3, 3)
    layer = Radial(shape, Z[:6], widths, np.ones(6))
    assert_allclose(layer.units(Z), reference_units(shape, widths)(Z, Z[:6]), atol=1e-14)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("rows", "count"), [(9, 1), (37, 7), (70, 22)])
def test_a_particles_score_is_its_negative_log_evidence(shape, rows, count):
    rng, Z, t = sample(rows)
    centres, widths, ridges = (
        rng.normal(size=(4, count, 3)),
        rng.uniform(0.5, 2, (4, 3)),
        rng.uniform(0.01, 1, 4),
    )
    scores = np.empty(4)
    score_by_evidence(scores, make_scorer(Z, t, count, 1e-14), centres, 1 / widths, ridges, shape == "matern")
    for score, own, width, ridge in zip(scores, centres, widths, ridges, strict=True):
        units = reference_units(shape, width)
        covariance = np.eye(rows) + units(Z, own) @ np.linalg.solve(ridge * units(own), units(own, Z))
        noise = t @ np.linalg.solve(covariance, t) / rows
        constant = rows * (1 + np.log(2 * np.pi / rows)) / 2
        assert score + constant == pytest.approx(-multivariate_normal(cov=noise * covariance).logpdf(t))


def test_a_joint_particles_score_is_its_mean_squared_error():
    rng, Z, t = sample(41)
    centres, widths, weights = (
        rng.normal(size=(3, 5, 3)),
        rng.uniform(0.01, 2, (3, 3)),
        rng.normal(size=(3, 5)),
    )
    scores = np.empty(3)
    score_by_error(scores, make_scorer(Z, t, 5, 0.0), centres, 1 / widths, weights)
    expected = [
        np.mean((RBF(w)(Z, c) @ v - t) ** 2) for c, w, v in zip(centres, widths, weights, strict=True)
    ]
    assert_allclose(scores, expected, rtol=1e-10)


def test_weights_with_a_centre_on_every_row_are_kernel_ridge():
    _, Z, t = sample(30)
    K = RBF(0.7)(Z)
    weights = solve_weights(lambda z: RBF(0.7)(z, Z), Z, Z, t, 0.1)
    assert_allclose(K @ weights, K @ np.linalg.solve(K + 0.1 * np.eye(30), t), atol=1e-5)


@pytest.mark.parametrize(("shape", "smooth"), [("gaussian", False), ("matern", True)])
@pytest.mark.parametrize("used", [(1, 1, 1, 1, 1), (0, 1, 1, 1, 0), (1, 0, 1, 1, 0)])
@pytest.mark.parametrize("rows", [2, 13, 48])
def test_the_evidence_and_its_gradient_match_scipy(shape, smooth, used, rows):
    rng, Z, t = sample(rows)
    groups = np.arange(rows) % 5

    def settings_at(theta):
        return Covariance(
            np.exp(theta[:5]) * used, np.exp(theta[5:8]), np.exp(theta[8:11]), expit(theta[11:])
        )

    def covariance(theta):
        (a, b, c, noise, shared), radial, factor, depths = settings_at(theta)
        K = a * reference_units(shape, radial)(Z) + b * Factored(Z, factor, depths, t, smooth).units(Z)
        K += c * Z @ Z.T + shared * (groups[:, None] == groups)
        return K + 1 + noise * np.eye(rows)

    def expected(theta):
        return -multivariate_normal(cov=covariance(theta)).logpdf(t) - rows * np.log(2 * np.pi) / 2

    process = make_process(Z, t, shape == "matern", smooth, Z @ Z.T, groups)
    for theta in rng.normal(size=(2, 14)):
        gradient = np.zeros(14)
        value = negative_log_marginal_likelihood(
            Covariance(gradient[:5], *gradient[5:].reshape(3, 3)), process, settings_at(theta)
        )
        assert value == pytest.approx(expected(theta))
        slopes = [(expected(theta + step) - expected(theta - step)) / 2e-5 for step in 1e-5 * np.eye(14)]
        assert_allclose(gradient, slopes, atol=1e-6)
    process.excess[:] = rng.random(rows)
    V = whitening(process, settings_at(theta))
    assert_allclose(V.T @ V, np.linalg.inv(covariance(theta) + np.diag(process.excess)), atol=1e-9)
    assert_allclose(process.alpha, V.T @ V @ t, atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rows", [2, 9, 37])
def test_with_a_centre_on_every_row_the_exact_score_is_the_same(shape, rows):
    rng, Z, t = sample(rows)
    particles = np.tile(Z, (4, 1, 1)), rng.uniform(1, 2, (4, 3)), rng.uniform(0.01, 1, 4), shape == "matern"
    exact, general = np.empty((2, 4))
    score_by_exact_evidence(exact, make_scorer(Z, t, rows, 1e-14), *particles)
    score_by_evidence(general, make_scorer(Z, t, rows, 1e-14), *particles)
    assert_allclose(exact, general, rtol=1e-6)
