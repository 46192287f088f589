"""Tables of predictions as a page shows them, with no browser."""

import pytest

import fewfit
from fewfit.app.components.predictions import readable, readable_settings
from fewfit.messages import language


def test_settings_begin_with_the_recipe_and_each_column_has_one_number_of_decimals(dryer, few_trees):
    model = fewfit.compare(dryer, models="quadratic").model
    settings = fewfit.optimize(model, match=17).settings
    shown, _tones = readable_settings(settings, model, list(settings)[3:])
    assert list(shown)[:4] == ["heater", "blower", "dose", "Predicted"]
    decimals = shown.iloc[:, :4].map(lambda text: len(text.partition(".")[2]))
    assert len(shown) > 1 and (decimals.nunique() == 1).all() and decimals["Predicted"][0] == 2


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_chance_of_failing_has_chinese_headings(dryer, few_trees):
    table = dryer.assign(moisture=dryer["moisture"].astype(object).mask(dryer["heater"] > 4, "failed"))
    model = fewfit.compare(table, models="quadratic").model
    found = model.predict(dryer.drop(columns="moisture"))
    with language("zh"):
        shown, _tones = readable(found, model, list(found)[3:])
    assert "moisture（试验失败）: 预测区间" in shown and "failure" not in " ".join(shown)
