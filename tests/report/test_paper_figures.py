"""What the figures for a paper draw, against the saved model's own predictions."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from sklearn.metrics import r2_score

from fewfit import RBFRegressor
from fewfit.report import charts, drawing


def drawn(axes, name):
    return next(line for line in axes.lines if line.get_label() == name).get_ydata()


def curves(axes):
    return [line for line in axes.lines if line.get_zorder() == 3]


def test_samples_show_the_final_fit_on_its_own_rows_and_on_the_test_table(fit, table):
    training, test = table(50)[:35], table(50)[35:]
    study = fit(training, test=test)
    row = list(study.results).index("ridge")
    panels = charts(study)["samples"].draw().axes[2 * row : 2 * row + 2]
    for axes, rows, name in zip(panels, (training, test), ("Fitted", "Predicted"), strict=True):
        predicted = study.model.predict(rows)["prediction"]
        np.testing.assert_allclose(drawn(axes, "Measured"), rows["strength"])
        np.testing.assert_allclose(drawn(axes, name), predicted)
        assert f"R² {r2_score(rows['strength'], predicted):.3f}" in axes.get_title("right")


def test_without_a_holdout_the_test_side_is_out_of_fold(fit, table):
    study = fit(table())
    for axes, name in zip(charts(study)["samples"].draw().axes[1::2], study.results, strict=True):
        np.testing.assert_allclose(drawn(axes, "Predicted"), study.predictions[name])


def test_by_row_shows_the_test_rows_with_the_saved_models_intervals(fit, table):
    study = fit(table()[:45], test=table()[45:])
    axes, predicted = charts(study)["by-row"].draw().axes[-1], study.model.predict(table()[45:])
    assert axes.get_title("left") == "Test table"
    np.testing.assert_allclose(
        np.array(axes.collections[0].get_segments())[..., 1], predicted[["lower", "upper"]]
    )


def test_each_category_has_the_saved_models_curve_and_band_over_its_own_rows(fit, trials):
    study = fit(trials.drop(columns="load"), models="rbf")
    (axes,) = charts(study)["fitted-curves"].draw().axes
    names = [text.get_text() for text in axes.get_legend().get_texts()]
    assert names == ["brass", "iron", "steel"]
    for name, line, band in zip(names, curves(axes), axes.collections, strict=True):
        x, seen = line.get_xdata(), trials["heat"][trials["alloy"] == name]
        predicted = study.model.predict(pd.DataFrame({"heat": x, "alloy": name}))
        assert (x[0], x[-1]) == (seen.min(), seen.max())
        np.testing.assert_allclose(line.get_ydata(), predicted["prediction"])
        edge = np.unique(band.get_paths()[0].vertices[:, 1])
        np.testing.assert_allclose(edge, np.unique(predicted[["lower", "upper"]]))


def test_of_two_numbers_the_one_with_fewer_levels_gets_the_curves(fit, table):
    frame = table().assign(heat=np.tile([20, 40, 60], 20))
    (axes,) = charts(fit(frame))["fitted-curves"].draw().axes
    assert (axes.get_xlabel(), len(curves(axes))) == ("load", 3)
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["20", "40", "60"]
    assert "values in brackets" in charts(fit(table()))["fitted-curves"].caption
    assert "fitted-curves" not in charts(fit(table(inputs="abc")))


def test_a_life_test_has_log_axes_arrows_and_a_line_for_each_unit(fit):
    stress = np.tile([1.0, 2, 5, 10, 20], 6)
    life = (1e5 / stress**2 * np.random.default_rng(0).lognormal(0, 0.2, 30)).round()
    frame = pd.DataFrame({"melt": np.repeat(list("uvwxyz"), 5), "stress": stress})
    frame["life"] = [">90000" if each > 9e4 else each for each in life]
    (axes,) = charts(fit(frame, group="melt", log=["stress", "life"]))["fitted-curves"].draw().axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    arrows = [line for line in axes.lines if line.get_label() == "Above a limit"]
    assert sum(len(line.get_xdata()) for line in arrows) == (life > 9e4).sum() > 0
    assert sum(line.get_linewidth() == 0.4 for line in axes.lines) == 6
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["Above a limit"]


@pytest.mark.parametrize("first", ["number", "category"])
def test_long_names_stay_inside_the_figures(fit, table, first):
    frame = table(inputs=["heat " * 20, "_kind " * 20], target="strength " * 20) * 1e6
    for at in range(first == "number", 2):
        frame[frame.columns[at]] = [f"_{'a long name ' * 9}{row % (3 + 11 * at)}" for row in range(60)]
    models = {f"{'W' * 39}{n}": RBFRegressor(n) for n in (2, 3)}
    study = fit(frame, models=models, repeats=2, holdout=0.2, ungrouped=True, category=frame.columns[1])
    for name in ("samples", "repeats", "fitted-curves", "by-row"):
        with drawing.styled(name):
            figure = drawing._fitted(charts(study)[name].draw())
            box = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer()).get_points()
        assert box.min() >= 0 and (box <= figure.get_size_inches()).all(), name


def test_on_a_log_scale_the_samples_scores_are_those_of_the_logarithms(fit, table):
    frame = table().assign(strength=lambda each: np.exp(4 * (each["strength"] - 10)))
    study = fit(frame[:45], test=frame[45:], log="strength")
    axes = charts(study)["samples"].draw().axes[2 * list(study.results).index("ridge") + 1]
    r2 = r2_score(np.log(frame["strength"][45:]), np.log(study.model.predict(frame[45:])["prediction"]))
    assert axes.get_yscale() == "log" and f"R² {r2:.3f} (ln)" in axes.get_title("right")
