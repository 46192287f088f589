"""Settings stand on the left and results on the right, and a table compiled from papers has materials."""

import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset
from situations import FACTORS, factorial, free, response

import fewfit
from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated
from fewfit.study.questions import ask

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("few_trees")]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def read(frame, target="y", **options):
    """The inputs that are assumed, and the questions."""
    found = prepare(frame, Stated(target=target, **options))
    return found.dataset.schema.names, ask(found.doubts, found.dataset, found.if_answered)


def doubted(questions):
    return {name for each in questions if each.about == "inputs" for name in each.columns}


@pytest.mark.parametrize("count", [1, 13, 20])
def test_columns_after_the_target_are_results_even_if_they_change_no_score(rng, count):
    frame = free(rng)
    later = {f"R{chr(97 + at)}": rng.normal(5, 1, 48).round(2) for at in range(count)}
    inputs, questions = read(frame.assign(y=response(rng, frame), **later))
    assert inputs == FACTORS
    assert doubted(questions) == {*later, FACTORS[-1]}


def test_a_later_column_that_the_table_shows_to_be_an_input_is_kept_and_asked_about(rng):
    frame = free(rng, 200)
    load, line = rng.normal(size=200).round(2), np.tile([1, 2], 100)
    y = response(rng, frame)
    inputs, questions = read(frame.assign(y=y + y.std() * load, load=load, line=line))
    assert inputs == [*FACTORS, "load", "line"]
    assert {"load", "line"} <= doubted(questions)


def test_a_target_that_comes_first_raises_no_question(rng):
    frame = free(rng)
    assert read(frame.assign(y=response(rng, frame))[["y", *FACTORS]]) == (FACTORS, ())


def test_results_before_a_last_target_are_left_out_and_a_ratio_of_settings_is_not(rng):
    frame = free(rng, 60) + 1
    y = response(rng, frame)
    frame["ratio"] = (frame[FACTORS[0]] / frame[FACTORS[1]]).round(3)
    results = {
        name: (size * y + rng.normal(0, 0.5, 60)).round(2) for name, size in (("hard", 2), ("long", -1))
    }
    inputs, (question,) = read(frame.assign(**results, y=y))
    assert inputs == [*FACTORS, "ratio"]
    assert question.columns == ("hard", "long")


def test_answering_leaves_no_result_among_the_inputs(rng):
    frame = free(rng)
    y = response(rng, frame)
    frame = frame.assign(
        size=y + rng.normal(0, 0.3, 48), spread=rng.normal(size=48), y=y, cost=rng.random(48)
    )
    results, answers = {"size", "spread", "cost"}, {"ignore": [], "settable": []}
    while questions := read(frame, **answers)[1]:
        for name in doubted(questions):
            answers["ignore" if name in results else "settable"].append(name)
    assert read(frame, **answers)[0] == FACTORS


@pytest.mark.parametrize(
    ("target", "name"), [("signal", "signal_sd"), ("EE%", "EE std"), ("强度", "强度标准差")]
)
def test_the_targets_scatter_is_no_input_and_no_target(rng, target, name):
    frame = free(rng)
    frame = frame.assign(**{target: response(rng, frame), name: rng.choice([0.1, 0.2], 48)})
    schema = make_dataset(frame).schema
    assert (schema.target, schema.names) == (target, FACTORS)


@pytest.mark.parametrize("words", [("pass", "fail"), ("OK", "NG"), ("合格", "不合格")])
def test_a_pass_or_fail_beside_the_target_is_a_result(rng, words):
    frame = free(rng)
    inputs, questions = read(frame.assign(y=response(rng, frame), check=rng.choice(words, 48)))
    assert inputs == FACTORS
    assert "check" in doubted(questions)


def pooled(rng):
    drug = np.repeat(np.arange(30), 6)
    drugs = pd.DataFrame(rng.uniform(1, 9, (30, 3)).round(2), columns=["mass", "logP", "area"])
    frame = drugs.iloc[drug].reset_index(drop=True).join(free(rng, 180))
    return frame.assign(y=response(rng, frame) + rng.normal(0, 6, 30)[drug]), drug


@pytest.mark.parametrize("shuffled", [False, True])
def test_new_materials_are_assumed_and_both_scores_given(rng, shuffled):
    frame = pooled(rng)[0]
    (question,) = read(frame.sample(frac=1, random_state=0) if shuffled else frame)[1]
    new, known = question.answers
    assert new.assumed and new.keywords == {"group": ["mass", "logP", "area"]}
    assert new.rmse > 1.5 * known.rmse
    assert "new materials" in str(question.text) and "±" in str(question.text)


def test_an_answer_on_groups_means_the_same_beside_other_answers(rng):
    frame, drug = pooled(rng)
    groups = make_dataset(frame, target="y", group=["mass", "logP", "area"], ignore=["area", "feed"]).groups
    assert pd.factorize(groups)[0].tolist() == drug.tolist()
    batch = np.repeat(np.arange(12), 5)
    near = pd.DataFrame(rng.uniform(0, 9, (12, 3))[batch] + rng.normal(0, 0.02, (60, 3)), columns=list("abc"))
    near["y"] = near.sum(axis=1)
    groups = make_dataset(near, target="y", group="near-repeats", ignore=["b", "c"]).groups
    assert len(set(groups)) <= 12


def test_an_id_that_only_numbers_the_settings_is_not_asked_about(rng):
    runs = factorial().assign(Treatment=np.arange(1, 28)).iloc[np.repeat(np.arange(27), 2)]
    assert read(runs.assign(y=response(rng, runs))) == (FACTORS, ())


def test_rows_without_a_batch_get_the_same_groups_whether_assumed_or_typed(rng):
    frame = free(rng).assign(Batch=[None if row in (5, 30) else f"B{row // 4}" for row in range(48)])
    frame["y"] = response(rng, frame)
    assert make_dataset(frame).groups.tolist() == make_dataset(frame, group="Batch").groups.tolist()


def test_errors_have_their_unit_and_a_mere_change_of_unit_shows_none(rng, tmp_path):
    frame = free(rng)
    y = response(rng, frame, 0.8)
    named = frame.assign(mass=3 * y + rng.normal(0, 0.6, 48), **{"Ra (µm)": y})
    assert " µm. If a result" in str(read(named, "Ra (µm)")[1][0].text)
    whole = (1000 + 10 * frame).assign(y=2000 + 100 * y).round().astype(int).map("{:,}".format)
    whole.to_csv(tmp_path / "t.csv", index=False)
    (question,) = read(tmp_path / "t.csv")[1]
    assert "±" not in str(question.text)


def test_inspect_refuses_what_fit_refuses(rng, run):
    frame = free(rng)
    frame.assign(site="north", y=response(rng, frame)).to_csv("data.csv", index=False)
    with pytest.raises(fewfit.InputError) as refusal:
        fewfit.compare("data.csv", group="site", models="ridge")
    status, _, err = run("inspect", "data.csv", "--group", "site")
    assert status and str(refusal.value)[:20] in err


@pytest.mark.parametrize("name", ["SD", "Std Dev", "标准差"])
def test_a_bare_deviation_is_no_target(rng, name):
    frame = free(rng)
    schema = make_dataset(frame.assign(y=response(rng, frame), **{name: rng.random(48)})).schema
    assert (schema.target, schema.names) == ("y", FACTORS)


@pytest.mark.parametrize("name", ["Position error", "Standard position"])
def test_a_result_that_is_named_after_a_setting_stays_the_target(rng, name):
    frame = free(rng).assign(Position=rng.random(48))
    assert make_dataset(frame.assign(**{name: response(rng, frame)})).schema.target == name


def test_results_beside_a_spectrum_or_between_responses_are_asked_about(rng):
    spectrum = pd.DataFrame(rng.normal(size=(48, 1)) + 0.1 * rng.normal(size=(48, 30))).add_prefix("w")
    assert "z" in doubted(
        read(spectrum.assign(y=spectrum["w3"] + rng.normal(0, 0.1, 48), z=rng.random(48)))[1]
    )
    frame = free(rng)
    frame = frame.assign(y=response(rng, frame), gloss=rng.normal(size=48), z=response(rng, frame))
    assert "gloss" in doubted(read(frame, ["y", "z"])[1])


def test_columns_under_a_title_of_responses_are_results(rng, tmp_path):
    frame = free(rng)
    frame = frame.assign(gloss=rng.normal(size=48).round(2), y=response(rng, frame))
    (path := tmp_path / "t.csv").write_text("Parameters,,,Responses,\n" + frame.to_csv(index=False))
    inputs, questions = read(path)
    assert inputs == FACTORS
    assert "gloss" in doubted(questions)


def test_settings_that_are_written_once_for_each_mix_are_filled_down(rng, tmp_path):
    mixes = free(rng, 12).assign(Mix=[f"M{at}" for at in range(12)])[["Mix", *FACTORS]]
    frame = mixes.iloc[np.repeat(np.arange(12), 3)].reset_index(drop=True).assign(age=[7, 14, 28] * 12)
    frame["y"] = response(rng, frame)
    merged = frame.astype(object)
    merged.iloc[np.arange(36) % 3 > 0, :4] = ""
    merged.to_csv(tmp_path / "t.csv", index=False)
    np.testing.assert_allclose(make_dataset(tmp_path / "t.csv", group="Mix").X, frame[[*FACTORS, "age"]])


def test_nil_is_an_empty_cell(rng):
    frame = free(rng)
    frame = frame.assign(
        fibre=["nil" if row % 4 == 0 else str(row) for row in range(48)], y=response(rng, frame)
    )
    assert (make_dataset(frame, blank={"fibre": 0}).X[::4, -1] == 0).all()


@pytest.mark.parametrize("stated", [{}, {"category": "additive"}])
def test_an_empty_category_may_be_the_control(rng, stated, tmp_path):
    frame = free(rng).assign(additive=[None, "alkali", "silane"] * 16)
    frame["y"] = response(rng, frame) + np.tile([0, 8, 10], 16)
    study = fewfit.compare(frame, models="ridge", **stated)
    (question,) = study.verdict.questions
    assert question.answers[0].assumed and question.answers[0].options == ["--blank", "additive=none"]
    assert study.model.rmse < 1
    study.model.save(tmp_path / "m.fewfit")
    model, exported = fewfit.load(tmp_path / "m.fewfit"), {}
    new = frame[FACTORS].iloc[[0, 0]].assign(additive=[None, "None"])
    found = model.predict(new)
    assert found.in_range.all() and found.prediction.tolist() == pytest.approx([frame.y[0]] * 2, abs=1.5)
    exec(fewfit.export_bytes(model, to="python"), exported)
    np.testing.assert_allclose(exported["predict"](new)[0], found.prediction)


def test_a_numbered_category_takes_its_blank(rng):
    frame = free(rng).assign(plies=[None, 1, 2] * 16)
    data = make_dataset(frame.assign(y=response(rng, frame)), blank={"plies": 0}, category="plies")
    assert data.schema.inputs[-1].categories == ("0", "1", "2")
    assert data.X[:3, -1].tolist() == [0, 1, 2]


def test_remarks_units_and_opposed_factors_are_not_misread(rng, tmp_path):
    frame = free(rng, 30)
    frame = frame.assign(y=response(rng, frame), Note="")
    frame.loc[30] = [*(frame.iloc[:, :4].max() + 1), "held 30 min"]
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    assert len(fewfit.read_table(path)) == 31
    path.write_text(
        "T1,T2,P1,P2\ndegC,degF,psig,barg\n" + frame.iloc[:, :4].to_csv(index=False, header=False)
    )
    assert list(fewfit.read_table(path)) == ["T1", "T2", "P1", "P2"]
    opposed = pd.DataFrame({"T": [1000, 1005, 1010] * 10, "P": [25, 20, 15] * 10, "a": rng.random(30)})
    assert make_dataset(opposed.assign(y=rng.random(30))).structure.mixture is None
