"""Each export, run by its own tool, gives what the model gives."""

import tracemalloc
from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest
from exported import disagreement, execute, probes, run_exported, session, tool, with_predictor

from fewfit import export, export_bytes, load
from fewfit.models.network import Envelope, Network, Radial
from fewfit.models.predictor import Prediction


def assert_agrees(model, to, folder, level=0.9, tolerance=1e-9):
    X = probes(model, 24)
    expected = model.predictor.predict(X, level)
    assert 0 < expected.in_range.mean() < 1
    assert (
        disagreement(run_exported(model, to, X, folder, level), expected, model.response.observed.y.std())
        < tolerance
    )


@pytest.mark.parametrize("name", ["auto", "bp", "rbf", "pso-rbf", "bayes-issa-bp"])
def test_each_model_agrees(fitted, name, to, tmp_path):
    assert_agrees(fitted(name), to, tmp_path)


def test_every_kind_of_part_agrees_at_another_level(every_part, to, tmp_path):
    assert_agrees(every_part, to, tmp_path, level=0.6)


@pytest.mark.parametrize("sign", [1, -1])
def test_bounds_a_direction_and_a_trend_of_the_noise_agree(fitted, sign, to, tmp_path):
    model = fitted("rbf")
    envelope = Envelope(0, sign, 1e8 + np.linspace(0, 1, 7))
    known = with_predictor(
        model,
        network=replace(model.predictor.network, envelope=envelope),
        errors=replace(model.predictor.errors, slopes=np.linspace(0.3, 0, 6)),
        bounds=(1.0, np.inf if sign > 0 else 4.0),
    )
    assert_agrees(known, to, tmp_path)


@pytest.mark.parametrize("scale", ["logarithmic", "between"])
def test_a_scale_and_a_skew_agree(scaled, scale, to, tmp_path):
    assert_agrees(scaled[scale], to, tmp_path)


@pytest.mark.parametrize("kind", ["verdict", "count", "failed runs"])
def test_a_chance_agrees(events, kind, to, tmp_path):
    model = events[kind]
    X = probes(model.only(model.schema.responses[-1]), 24)
    columns = pd.DataFrame(model.predict_columns(X))
    figures = (columns.filter(regex=f"{name}$").to_numpy().squeeze() for name in Prediction._fields[:3])
    assert (
        disagreement(run_exported(model, to, X, tmp_path), Prediction(*figures, columns["in_range"]), 1)
        < 1e-9
    )


def test_the_header_says_of_what_it_gives_the_chance(events):
    header = " ".join(export_bytes(events["verdict"], to="python").decode().split())
    assert "the chance that “result” is “pass”, from 0 to 1" in header
    assert "90% interval of that chance" in header and "prediction interval" not in header


def test_a_single_input_agrees(fit, to, tmp_path):
    x = np.random.default_rng(0).uniform(0, 1e-6, 40)
    assert_agrees(fit(pd.DataFrame({"x": x, "y": np.sin(4e6 * x)}), "rbf"), to, tmp_path)


def test_weights_that_cancel_lose_no_digits(model, to, tmp_path):
    (branch,) = model.predictor.network.branches
    rng, width = np.random.default_rng(0), len(branch.inputs.centre)
    centres, weights = rng.normal(size=(50, width)), rng.uniform(1e7, 1e8, 50)
    nothing = Radial("gaussian", np.tile(centres, (2, 1)), np.full(width, 3.0), np.r_[weights, -weights])
    padded = with_predictor(model, network=Network((replace(branch, parts=(*branch.parts, nothing)),)))
    X = model.response.observed.X
    got = run_exported(padded, to, X, tmp_path)
    assert disagreement(got, model.predictor.predict(X), model.response.observed.y.std()) < 1e-9


def test_a_number_that_is_no_code_is_an_unseen_category(model, to, tmp_path):
    X = np.tile(model.predictor.ranges.typical, (4, 1))
    X[:, 1] = -1
    expected = model.predictor.predict(X)
    X[:, 1] = 3, 0.5, -7, np.inf
    assert not expected.in_range.any()
    assert disagreement(run_exported(model, to, X, tmp_path), expected, 1) < 1e-9


def test_infinite_inputs_give_finite_answers_out_of_range(model, to, tmp_path):
    X = np.tile(model.predictor.ranges.typical, (2, 1))
    X[:, 0], X[:, 2] = (np.inf, -1e308), (-np.inf, 1e308)
    *figures, in_range = run_exported(model, to, X, tmp_path)
    assert np.isfinite(figures).all() and not in_range.any()


def test_equal_centres_are_written_once(every_part):
    number = repr(every_part.predictor.network.branches[0].parts[0].centres[7, 2].item()).encode()
    assert [export_bytes(every_part, to=to).count(number) for to in ("python", "matlab", "c")] == [1, 1, 1]


def test_python_keeps_memory_small_for_many_rows(every_part):
    module = {}
    exec(export_bytes(every_part, to="python"), module)
    X = np.tile(every_part.predictor.ranges.typical, (1000, 1))
    tracemalloc.start()
    module["predict"](X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 1500 * 8  # less than one matrix of rows × centres


def test_onnx_is_standard_and_takes_any_number_of_rows(every_part, tmp_path):
    export(every_part, tmp_path / "m.onnx", to="onnx")
    graph = onnx.load(tmp_path / "m.onnx")
    onnx.checker.check_model(graph, full_check=True)
    assert [opset.domain for opset in graph.opset_import] == [""]
    assert {tensor.data_type for tensor in graph.graph.initializer} == {
        onnx.TensorProto.DOUBLE,
        onnx.TensorProto.INT64,
    }
    running, X = session(tmp_path / "m.onnx"), probes(every_part, 16)
    expected = every_part.predictor.predict(X).upper
    for rows in (0, 1, 2, 26, 27, 28, 54, 64):
        np.testing.assert_allclose(running.run(["upper"], {"X": X[:rows]})[0], expected[:rows], rtol=1e-10)


def test_several_responses_agree(model, fit, awkward, to, tmp_path):
    other = fit(awkward.assign(wear=awkward["wear"].where(awkward["clock"] < 1e8 + 0.7) ** 0.5), "rbf")
    targets = (*model.schema.targets, replace(other.schema.targets[0], name="root"))
    both = replace(
        model,
        schema=replace(model.schema, targets=targets),
        responses=model.responses + other.responses,
        structure=replace(model.structure, bounds=model.structure.bounds + other.structure.bounds),
    )
    X = probes(model, 24)
    columns = pd.DataFrame(both.predict_columns(X))
    expected = Prediction(
        *(columns.filter(like=name).to_numpy() for name in Prediction._fields[:3]), columns["in_range"]
    )
    assert disagreement(run_exported(both, to, X, tmp_path), expected, 1) < 1e-9


@pytest.mark.parametrize("kind", ["category", "linear", "diagonals", "log"])
def test_each_further_limit_of_a_region_is_saved_and_agrees(limited, kind, to, tmp_path):
    limited[kind].save(tmp_path / "model.fewfit")
    assert_agrees(load(tmp_path / "model.fewfit"), to, tmp_path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("settled", [None, (), (5.0, 999.0)])
def test_missing_value_codes_are_missing_wherever_predict_reads_them_so(fit, to, settled, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"amount": rng.uniform(1, 9, 30), "level": rng.normal(0, 500, 30)})
    model = fit(frame.assign(y=frame["amount"] + frame["level"] / 100), "ridge")
    inputs = tuple(replace(each, format=replace(each.format, marks=settled)) for each in model.schema.inputs)
    model = replace(model, schema=replace(model.schema, inputs=inputs))
    values = [5, 99, -99, -99.9, 999, -999.25, -9999, 9999.99, -9998, 32767, -32768, 1e30, -3.4e38]
    values += np.float32([-99.9, 9999.9]).tolist()  # as a logger in single precision holds them
    rows = [row for value in values for row in ([value, 0.0], [4.0, value])]
    expected = pd.concat(model.predict(pd.DataFrame([row], columns=list(frame))) for row in rows)
    assert 8 < expected["imputed"].count() < 23
    got = run_exported(model, to, np.array(rows), tmp_path, 0.9)
    assert (
        disagreement(got, Prediction(*(expected[name].to_numpy() for name in Prediction._fields)), 1) < 1e-6
    )


def test_the_c_file_refuses_unsafe_maths(model, tmp_path):
    export(model, tmp_path / "model.c", to="c")
    execute(tmp_path, tool("gcc"), "-O2", "-c", "model.c")
    for flag in ("-ffast-math", "-ffinite-math-only", "-funsafe-math-optimizations", "-D_M_FP_FAST"):
        with pytest.raises(AssertionError, match="hide missing values"):
            execute(tmp_path, tool("gcc"), "-O2", flag, "-c", "model.c")
