"""What if: move each input and watch the predictions, or ask for the best settings. It is one screen."""

from fewfit.app.components.best_settings import BestSettings
from fewfit.app.components.model_bar import show_table_model
from fewfit.app.components.profiler import Profiler
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box


async def show(view: View) -> None:
    if model := await show_table_model(view, cautions=False):
        best = BestSettings(view, model)
        with box("what-if"):
            await (profiler := Profiler(view, model, best.window)).show()
            best.show(profiler.update)
