"""Tables of predictions as a page shows them, with no browser."""

import fewfit
from fewfit.app.components.predictions import readable_settings


def test_settings_begin_with_the_recipe_and_each_column_has_one_number_of_decimals(dryer, few_trees):
    model = fewfit.compare(dryer, models="quadratic").model
    settings = fewfit.optimize(model, match=17).settings
    shown, _tones = readable_settings(settings, model, list(settings)[3:])
    assert list(shown)[:4] == ["heater", "blower", "dose", "Predicted"]
    decimals = shown.iloc[:, :4].map(lambda text: len(text.partition(".")[2]))
    assert len(shown) > 1 and (decimals.nunique() == 1).all() and decimals["Predicted"][0] == 2
