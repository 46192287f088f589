"""Results that are only limits, against the simulated truth and an independent maximum likelihood."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import fewfit
from fewfit.report.life import life_section
from fewfit.study.tobit import Tobit, exact_evidence

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]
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
    table = life_test(np.random.default_rng(0), 30, share=0.96)[0]
    with pytest.raises(fewfit.InputError, match="only limits"):
        fitted(table)


def test_stopping_times_are_not_explained_variation():
    rng = np.random.default_rng(0)
    life, stop = np.exp(10 + 0.6 * rng.normal(size=200)), np.exp(rng.uniform(6, 11.5, 200))
    cells = [f">{limit}" if each > limit else str(each) for each, limit in zip(life, stop, strict=True)]
    study = fitted(pd.DataFrame({"x": rng.random(200), "life": cells}))
    assert study.verdict.grade == "unreliable"
    assert study.saved.log_scores.rmse == pytest.approx(0.6, rel=0.2)
    assert study.saved.log_scores.r2 == pytest.approx(0, abs=0.15)


def saturating(rng, rows, limit, noise=2.5):
    x = rng.uniform(0, 10, rows)
    y = 20 + x + noise * rng.normal(size=rows)
    return pd.DataFrame({"x": x, "life": [f">{limit}" if each > limit else str(each) for each in y]})


def test_the_scores_are_those_of_the_true_results():
    scores = fitted(saturating(np.random.default_rng(0), 600, 24)).saved.judged
    assert scores.r2 == pytest.approx(1 - 2.5**2 / (2.5**2 + 100 / 12), abs=0.07)


def test_a_limit_of_zero_is_no_bound():
    x = np.random.default_rng(0).uniform(0, 10, 60)
    y = x - 4 + 0.3 * np.random.default_rng(1).normal(size=60)
    model = fitted(pd.DataFrame({"x": x, "life": ["<0" if each < 0 else str(each) for each in y]})).model
    assert model.predict(pd.DataFrame({"x": [1, 9]})).prediction.tolist() == pytest.approx([-3, 5], abs=0.4)


def test_a_fold_with_nothing_but_limits_does_not_stop_the_fit():
    x = np.linspace(0, 10, 100)
    y = 1 + x + 0.2 * np.random.default_rng(0).normal(size=100)
    table = pd.DataFrame({"x": x, "life": ["<5" if each < 5 else str(each) for each in y]})
    model = fitted(table, ordered=True, settable="x").model
    assert model.predict(pd.DataFrame({"x": [9.0]})).prediction[0] == pytest.approx(10, abs=0.3)


def test_a_category_without_an_exact_result_is_named():
    table = life_test(np.random.default_rng(0), 60)[0].assign(alloy=["A", "B", "C"] * 20)
    table.loc[table.alloy == "C", "life"] = ">600000"
    verdict = fitted(table, settable="alloy").verdict
    assert verdict.grade == "care"
    assert "alloy = C" in str(verdict.summary)


def test_a_limit_stays_one_in_the_best_row_a_solved_input_and_a_check():
    model = fitted(saturating(np.random.default_rng(0), 60, 27, noise=0.3)).model
    answer = fewfit.optimize(model, maximize=True)
    assert answer.observed["life"].item() == ">27"
    assert not any("whole interval" in str(note) for note in answer.notes)
    solved = model.predict(pd.DataFrame({"life": [">27", "<23"]}), solve_for="x")
    assert solved.prediction.isna().all()
    assert [*solved.lower, *solved.upper] == pytest.approx([6.5, -np.inf, np.inf, 3.5], abs=0.3)
    with pytest.raises(fewfit.InputError, match="sure to pass"):
        fewfit.check(model, pd.DataFrame({"x": np.linspace(1, 9, 10), "life": ">5"}))
