import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from pathlib import Path
from threading import Event
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from fewfit import InputError
from fewfit.messages import language
from fewfit.report import charts, drawing, fonts
from fewfit.report.drawing import Chart
from fewfit.report.opening import Opening
from fewfit.report.page import figure_files, render_page, write_report
from fewfit.runtime import Cancelled

pytestmark = pytest.mark.slow

NAMES = ("<script>alert(1)</script>", "a$b$", "_x", r"$\frac{$", "温度", 'a" font-family: b')


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.texts.append(data.strip())


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture(scope="module")
def study(fit, table):
    return fit(table())


@pytest.fixture(scope="module")
def saved(fit, table, tmp_path_factory):
    """Every figure there is, with awkward names. The searches are as short as they can be."""
    folder = tmp_path_factory.mktemp("report")
    params = {"auto": {"n_folds": 2}, "bayes-issa-bp": {"n_trials": 2, "population": 4, "n_members": 2}}
    options = {"models": "auto,bp,pso-rbf,bayes-issa-bp", "params": params, "folds": 2, "holdout": 0.1}
    return fit(table(50, NAMES, "</title><b>"), ordered=True, out=folder, png=True, **options), folder


def test_each_figure_is_a_png_for_print_and_an_svg(saved):
    _, folder = saved
    assert {f"figures/{path.name}" for path in (folder / "figures").iterdir()} == {
        name
        for name in figure_files(1, png=True)
        if Path(name).stem
        not in ("forecast", "backtest", "steps", "calibration", "main-effects", "half-normal")
        and Path(name).stem not in ("surface", "ternary", "pareto", "normal-plot", "repeats", "fitted-curves")
    }
    for path in folder.glob("figures/*.png"):
        with Image.open(path) as image:
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
            assert image.convert("L").getextrema()[0] < 100
        assert len(texts(path.with_suffix(".svg").read_bytes())) > 5


def test_the_page_opens_with_the_verdict_and_holds_the_results(saved):
    study, folder = saved
    page = Page(folder / "report.html")
    assert page.text.index("The model auto predicts") < page.text.index("Leaderboard")
    for result in study.results.values():
        assert {f"{result.scores.rmse:#.4g}", f"{result.holdout_scores.rmse:#.4g}"} <= set(page.texts)
    tied = sum(text in ("tied", "tied · saved") for text in page.texts)
    assert tied == sum(result.tied_with_best for result in study.results.values()) - 1
    assert {str(check.advice) for check in study.checks.by_name().values()} <= set(page.texts)
    assert {member["name"] for member in study.results["auto"].history["members"]} <= set(page.texts)
    assert study.plan.origin.command.split() == re.search(r"fewfit\s+fit.*?--seed\s+0", page.text)[0].split()
    assert f"numpy {np.__version__}" in page.text


def test_the_page_needs_no_other_file_and_its_links_resolve(saved):
    page = Page(saved[1] / "report.html")
    ids = [value for name, value in page.attributes if name == "id"]
    links = {value for name, value in page.attributes if name in ("src", "href", "xlink:href")}
    assert len(ids) == len(set(ids))
    assert links and links <= {f"#{name}" for name in ids}


def test_column_names_stay_text(saved):
    _, folder = saved
    page = Page(folder / "report.html")
    assert not page.tags & {"script", "b"}
    assert set(NAMES) <= set(page.texts)
    assert set(NAMES) <= set(texts((folder / "figures/importance.svg").read_bytes()))


def test_an_option_is_kept_on_one_line_and_its_sentence_stays_text():
    opening = Opening("good", "", "", "", inputs="Leave <b> out with --header-row, not a--b.")
    page = render_page("", "", {"": opening}, [], {})
    assert 'Leave &lt;b&gt; out with <span class="option">--header-row</span>, not a--b.' in page


def test_an_edited_figure_is_kept_and_refused_before_fitting(fit, table, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/residuals.svg").write_text("mine")
    with pytest.raises(InputError, match=r"residuals\.svg would be overwritten"):
        fit(table(), out=tmp_path, progress=pytest.fail)


def test_cancelling_stops_between_figures_and_leaves_nothing(fit, table, tmp_path, monkeypatch):
    cancel, drawn, render = Event(), [], Chart.svg

    def render_and_cancel(chart):
        drawn.append(render(chart))
        cancel.set()
        return drawn[-1]

    monkeypatch.setattr(Chart, "svg", render_and_cancel)
    with pytest.raises(Cancelled):
        fit(table(), out=tmp_path / "out", cancel=cancel)
    assert (len(drawn), list(tmp_path.iterdir())) == (1, [])


def test_without_a_chinese_font_the_page_is_chinese_and_the_pngs_english(
    study, tmp_path, monkeypatch, recwarn
):
    monkeypatch.setattr(fonts, "chinese_font", lambda: None)
    with language("zh"):
        write_report(study, tmp_path / "report.html", png=True)
    page = Page(tmp_path / "report.html")
    assert ("lang", "zh-CN") in page.attributes
    assert "文件中的行号" in page.texts and "未安装中文字体" in page.text
    assert (tmp_path / "figures/importance.png").read_bytes() == charts(study)["importance"].png()
    assert not recwarn.list


def test_threads_and_the_users_style_change_nothing(study):
    def draw(code):
        with language(code):
            return charts(study)["errors"].svg()

    alone = [draw("en"), draw("zh")]
    with matplotlib.rc_context({"axes.facecolor": "black", "text.usetex": True, "font.size": 30}):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(draw, ["en", "zh"] * 3)) == alone * 3
        assert dict.items(matplotlib.rcParams) == dict.items(before)


@pytest.mark.parametrize(("rows", "inputs"), [(40, 400), (30_000, 2)])
def test_the_page_stays_light(fit, table, tmp_path, rows, inputs):
    study = fit(table(rows, [f"input {number}" for number in range(inputs)]), folds=2)
    write_report(study, tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 800_000


def test_long_names_and_numbers_stay_inside_their_figures(fit, table):
    frame = table(
        60, ["Slag after drying, at the second weighing station " * 3, "冷却水出口温度" * 8], "W" * 90
    )
    frame["W" * 90] *= -25_000
    frame["supplier"] = [f"the supplier with the number {row % 6}" for row in range(60)]
    frame["W" * 90] += 5000 * (np.arange(60) % 6)
    for chart in charts(fit(frame)).values():
        with drawing.styled(chart.name):
            figure = drawing._fitted(chart.draw())
            box = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
            labels = [axis.label for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)]
            corners = [
                box.get_points(),
                *(label.get_window_extent().get_points() / figure.dpi for label in labels),
            ]
        assert np.min(corners) >= 0 and (np.array(corners) <= figure.get_size_inches()).all(), chart.name


@pytest.mark.parametrize(("days", "axis"), [(range(60), "day"), ([0] * 30 + [1] * 30, "Row in the file")])
def test_rows_stand_at_their_times_unless_they_share_them(fit, table, days, axis):
    frame = table().assign(day=np.datetime64("2024-01-01") + np.array(days))
    assert axis in texts(charts(fit(frame, time="day"))["by-row"].svg())


def test_a_shortened_name_keeps_both_ends_and_loses_control_characters():
    short = drawing.shorten("Cement\x00\n" + "very " * 40 + "(kg/m³)", 2)
    assert re.fullmatch(r"Cement very.*….*\(kg/m³\)", short)


def test_pngs_are_painted_only_on_request_and_none_outlives_its_run(run, trials, few_trees):
    def forms():
        return Counter(path.suffix for path in Path("out/figures").iterdir())

    trials.to_csv("trials.csv", index=False)
    words = "fit trials.csv --models ridge --folds 2 --out out"
    assert run(*words.split(), "--png")[0] == 0
    assert forms()[".png"] == forms()[".svg"] > 5
    assert run(*words.split())[0] == 0
    assert list(forms()) == [".svg"] and "--png" in Page(Path("out/report.html")).text


def test_an_edited_png_stops_only_a_fit_that_would_replace_it(fit, table, tmp_path):
    (tmp_path / "figures").mkdir()
    (mine := tmp_path / "figures/residuals.png").write_text("mine")
    with pytest.raises(InputError, match=r"residuals\.png would be overwritten"):
        fit(table(), out=tmp_path, png=True, progress=pytest.fail)
    fit(table(), out=tmp_path)
    assert mine.read_text() == "mine"


def test_quick_axes_give_matplotlibs_own_picture(saved, fit, table, monkeypatch):
    dated = table().assign(day=np.datetime64("2024-01-01") + np.arange(60))
    dated["heat"] += 1e7  # which its axis shows as an offset
    dated["strength"] = np.exp(4 * (dated["strength"] - 10))
    every = [*charts(saved[0]).values(), *charts(fit(dated, time="day", log=["strength"])).values()]
    monkeypatch.setattr(drawing, "_DPI", 60)
    quick = [chart.png() for chart in every]
    monkeypatch.setattr(drawing, "_with_quick_axes", lambda figure: figure)
    assert [chart.name for chart, png in zip(every, quick, strict=True) if chart.png() != png] == []


@pytest.mark.parametrize("room", [0.8, 1.5, 2.5])
@pytest.mark.parametrize("ending", ["{}", "{} (°C)", "{}, as measured by the sensor on the wall (°C)"])
def test_long_names_are_not_cut_to_the_same_text(ending, room):
    names = ["Temperature of the drying air in stage " + ending.format(stage) for stage in (1, 2, 12)]
    shown = [drawing.shorten(name, room, names) for name in names]
    assert len(set(shown)) == 3 and max(map(drawing.inches, shown)) <= room
