"""Results that are only limits, against the simulated truth and an independent maximum likelihood."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import fewfit
from fewfit.report.life import life_section
from fewfit.study.tobit import Tobit, exact_evidence

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NOISE = 0.3


def log_life(stress):
    return 22 - 0.03 * stress


def life_test(rng, rows=50, side=1, share=0.25):
    """The table as typed, the true lives, and the limit."""
    stress = rng.uniform(200, 400, rows)
    life = np.exp(log_life(stress) + NOISE * rng.normal(size=rows))
    limit = float(f"{np.quantile(life, 1 - share if side > 0 else share):.3g}")
    cells = [f"{' ><'[side]}{limit}" if (each - limit) * side > 0 else str(each) for each in life]
    return pd.DataFrame({"stress": stress, "life": cells}), life, limit


def fitted(table, model="ridge", **options):
    return fewfit.compare(table, "life", models=model, effort="quick", **options)


@pytest.mark.parametrize("side", [1, -1])
def test_true_values_are_held_beyond_the_limit_too_and_chances_are_right(side):
    rng, found = np.random.default_rng(0), []
    for _ in range(25):
        table, _, limit = life_test(rng, side=side)
        new, life, _ = life_test(rng, 300)
        rows = fitted(table).model.predict(new[["stress"]], above=limit)
        true = stats.norm.sf(np.log(limit), log_life(new.stress), NOISE)
        found.append(rows.assign(held=(rows.lower <= life) & (life <= rows.upper), miss=rows.chance - true))
    found = pd.concat(found)
    by_stress = found.groupby(found.stress // 50)[["held", "miss"]].mean()
    assert by_stress.held.between(0.83, 0.98).all()
    assert by_stress.miss.abs().max() < 0.04


@pytest.mark.parametrize("model", ["auto", "bp", "rbf", "pso-rbf", "ridge", "quadratic"])
def test_every_model_predicts_beyond_the_run_outs(model):
    table, _, limit = life_test(np.random.default_rng(0), share=0.3)
    stated = {"log": "life"} if model == "quadratic" else {}
    found = fitted(table, model, **stated).model.predict(pd.DataFrame({"stress": [210]}), above=limit)
    assert np.exp(log_life(210)) > 3 * limit
    assert np.log(found.prediction[0]) == pytest.approx(log_life(210), abs=0.6)
    assert found.chance[0] > 0.95


def test_ridge_gives_the_maximum_likelihood_line():
    table, life, limit = life_test(np.random.default_rng(0), 300, share=0.5)
    t, x, is_limit = np.log(np.minimum(life, limit)), (table.stress - 300) / 100, life > limit

    def cost(p):
        normal = stats.norm(p[0] + p[1] * x, np.exp(p[2]))
        return -np.where(is_limit, normal.logsf(t), normal.logpdf(t)).sum()

    level, slope, _ = optimize.minimize(cost, [13, -2, 0], method="Nelder-Mead").x
    found = fitted(table).model.predict(pd.DataFrame({"stress": [210, 390]})).prediction
    assert np.log(found).tolist() == pytest.approx([level - 0.9 * slope, level + 0.9 * slope], abs=0.02)


def test_the_evidence_is_the_marginal_likelihood():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(25, 3))
    y = features @ [0.5, -0.3, 0.1] + 0.2 * rng.normal(size=25)

    def likeliest(penalty):
        shape = np.eye(25) + features @ features.T / penalty
        return stats.multivariate_normal(cov=shape * (y @ np.linalg.solve(shape, y)) / 25).logpdf(y)

    expected = max(map(likeliest, np.logspace(1, -6, 15))) + 25 * np.log(2 * np.pi) / 2
    assert exact_evidence(features, y[:, None])[0] == pytest.approx(expected)
    assert Tobit.fit(features, y, np.zeros(25, int)).evidence == pytest.approx(expected, abs=0.01)


def test_nine_parts_in_ten_outlast_the_reports_b10():
    rng, shares = np.random.default_rng(0), []
    for _ in range(20):
        (grid,) = life_section(fitted(life_test(rng)[0])).blocks
        stress, b10, _ = np.array(grid.rows, float).T
        shares.append(stats.norm.sf(np.log(b10), log_life(stress), NOISE))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.03)


def test_a_detection_limit_is_no_life_test():
    table = life_test(np.random.default_rng(0), side=-1)[0].rename(columns={"life": "lead"})
    assert not life_section(fewfit.compare(table, "lead", models="ridge")).blocks


def test_a_check_reads_new_run_outs_as_limits():
    model = fitted(life_test(rng := np.random.default_rng(0), 100)[0]).model
    assert fewfit.check(model, life_test(rng, 60, share=0.7)[0]).holds
    outlasting = pd.DataFrame({"stress": np.linspace(350, 400, 10), "life": ">1e7"})
    assert not fewfit.check(model, outlasting).holds


def test_run_outs_at_100_are_no_upper_bound():
    a = np.linspace(0, 1, 40)
    y = 40 + 90 * a + np.random.default_rng(0).normal(size=40)
    table = pd.DataFrame({"a": a, "life": [">100" if each > 100 else str(each) for each in y]})
    found = fitted(table, settable="a", unordered=True).model.predict(pd.DataFrame({"a": [0.95]}))
    assert found.prediction[0] == pytest.approx(125.5, abs=3)


def test_a_table_of_nothing_but_limits_is_refused():
    table = life_test(np.random.default_rng(0), 30, share=0.93)[0]
    with pytest.raises(fewfit.InputError, match="only limits"):
        fitted(table)
