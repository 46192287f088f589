"""auto-chronos, with a stand-in for the pretrained weights. benchmarks/logs.py runs the real ones."""

import json
import shutil
import sys
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import fewfit
from fewfit.app.state import typed
from fewfit.app.state.stored import Training
from fewfit.estimators import catalog
from fewfit.messages import InputError
from fewfit.models.steps import chronos

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def law(y):
    return 3.9 * y * (1 - y)


@pytest.fixture
def log():
    y = [0.3]
    for _ in range(199):
        y.append(law(y[-1]))
    return pd.DataFrame({"y": y})


@pytest.fixture
def weights(monkeypatch, tmp_path, log):
    """A folder whose pipeline knows the series by heart, and goes on from the past that it is shown."""

    def predict_quantiles(tasks, prediction_length, quantile_levels):
        y, found = np.r_[log["y"], law(log["y"].iloc[-1]), np.zeros(5)], []
        for task in tasks:
            last = len(task["target"]) - 1
            np.testing.assert_allclose(task["target"], y[: last + 1] - y[last], atol=1e-6)
            found.append(y[last + 1 : last + 1 + prediction_length] - y[last])
        return found, None

    pipeline = SimpleNamespace(predict_quantiles=predict_quantiles)
    loader = SimpleNamespace(from_pretrained=lambda path, device_map: pipeline)
    monkeypatch.setitem(sys.modules, "chronos", SimpleNamespace(Chronos2Pipeline=loader))
    monkeypatch.delenv("FEWFIT_WEIGHTS", raising=False)
    chronos._load.cache_clear()
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).write_text("stand-in")
    return tmp_path


def fit(log, weights, horizon=4):
    params = {"auto-chronos": {"weights": str(weights)}}
    return fewfit.forecast(log, horizon=horizon, models="auto-chronos,auto", params=params, jobs=1)


def test_a_member_that_is_right_earns_its_weight_and_is_saved_with_its_revision(log, weights):
    study = fit(log, weights)
    assert study.results["auto-chronos"].scores.rmse < 0.7 * study.results["auto"].scores.rmse
    assert study.models["auto"].pretrained is None
    study.save(weights / "out")
    model = fewfit.load(weights / "out" / "model.fewfit")
    assert_frame_equal(model.predict(log), study.forecast)
    assert "Chronos-2" in (weights / "out" / "report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="Chronos-2"):
        fewfit.export_bytes(model, to="python")
    chronos._load.cache_clear()
    (weights / "model.safetensors").write_text("others")
    with pytest.raises(InputError, match="not those that the model was fitted with"):
        model.predict(log)


@pytest.fixture
def hub(monkeypatch, weights):
    """The hub's cache, with the stand-in under a commit. Nothing can be downloaded."""
    snapshot = weights / ("c" * 40)
    snapshot.mkdir()
    for name in ("config.json", "model.safetensors"):
        shutil.copy(weights / name, snapshot)

    def cached(repository, name, revision):
        return str(snapshot / name) if snapshot.exists() else None

    def download(repository, name, revision):
        raise ConnectionError

    mirror = SimpleNamespace(ENDPOINT="https://mirror.example")
    module = SimpleNamespace(try_to_load_from_cache=cached, hf_hub_download=download, constants=mirror)
    monkeypatch.setitem(sys.modules, "huggingface_hub", module)
    return snapshot


def without_hash(path):
    """Leave the member with the keys that 0.3.0 wrote."""
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(files["model.json"])
    member = document["model"]["chronos"]
    document["model"]["chronos"] = {key: member[key] for key in ("folder", "revision", "shares")}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (files | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("from_hub", [False, True])
def test_a_model_moves_to_a_computer_without_a_network(log, weights, hub, run, monkeypatch, from_hub, is_old):
    params = {} if from_hub else {"auto-chronos": {"weights": str(hub)}}
    study = fewfit.forecast(log, horizon=1, models="auto-chronos", params=params, jobs=1)
    study.model.save(path := weights / "model.fewfit")
    if is_old:
        without_hash(path)
    assert_frame_equal(fewfit.load(path).predict(log), study.forecast)
    log.to_csv(table := weights / "log.csv", index=False)
    copy = hub.rename(weights / "copy")
    chronos._load.cache_clear()

    status, _, said = run("predict", path, table)
    assert status == 2 and "--weights" in said and ("mirror.example" in said) == from_hub
    status, _, said = run("predict", path, table, "--weights", copy)
    is_unchecked = from_hub and is_old
    assert status == 0 and ("cannot be checked" in said) == is_unchecked
    assert_frame_equal(fewfit.load(path, weights=copy).predict(log), study.forecast)
    monkeypatch.setenv("FEWFIT_WEIGHTS", str(copy))
    assert_frame_equal(fewfit.load(path).predict(log), study.forecast)
    if not is_unchecked:
        (weights / "model.safetensors").write_text("others")
        with pytest.raises(InputError, match="not those that the model was fitted with"):
            fewfit.load(path, weights=weights).predict(log)


def test_check_takes_the_folder_and_other_models_refuse_it(log, weights, hub, run):
    study = fit(log[:150], hub, horizon=1)
    study.model.save(path := weights / "model.fewfit")
    log.to_csv(table := weights / "log.csv", index=False)
    shutil.rmtree(hub)
    chronos._load.cache_clear()
    assert "--weights" in run("check", path, table)[2]
    assert run("check", path, table, "--weights", weights)[0] == 0
    study.models["auto"].save(path)
    with pytest.raises(InputError, match="no pretrained member"):
        fewfit.load(path, weights=weights)
    with pytest.raises(InputError, match="`weights` must be a path"):
        fewfit.load(path, weights=3)


def test_it_says_what_it_needs(log, weights, monkeypatch):
    with pytest.raises(InputError, match=r"lacks the files.*parameter weights"):
        fit(log, weights / "empty")
    with pytest.raises(InputError, match="soft sensor"):
        fit(log.assign(x=log["y"] ** 2)[["x", "y"]], weights, horizon=0)
    with pytest.raises(InputError, match="forecast"):
        fewfit.compare(log.assign(x=log["y"] ** 2), models="auto-chronos")
    monkeypatch.setitem(sys.modules, "chronos", None)
    with pytest.raises(InputError, match=r"fewfit\[chronos\]"):
        fit(log, weights)


@pytest.mark.parametrize("installed", [True, False])
def test_the_app_offers_it_for_forecasts_if_it_is_installed(monkeypatch, installed):
    monkeypatch.setattr(catalog, "find_spec", lambda name: installed)
    training = Training(models=["auto", "auto-chronos"], params={"auto-chronos": {"weights": "folder"}})
    assert ("auto-chronos" in typed.training_options(training, "forecast", False)["models"]) == installed
    assert "auto-chronos" not in typed.offered_models("train")
