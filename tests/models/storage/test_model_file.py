import io
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest

from fewfit import InputError, load
from fewfit.models.storage import archive as model_archive


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "模型 1.fewfit")
    return tmp_path / "模型 1.fewfit"


def with_rmse(model, rmse):
    return replace(model, responses=(replace(model.response, predictor=replace(model.predictor, rmse=rmse)),))


def rewrite(path, change):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    change(document, members)
    members["model.json"] = json.dumps(document)
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_a_file_reloads_to_the_same_predictions_and_bytes(model, path, batches):
    loaded = load(path)
    pd.testing.assert_frame_equal(loaded.predict(batches), model.predict(batches), check_exact=True)
    loaded.save(path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()


def test_an_infinite_number_survives_strict_json(model, path):
    with_rmse(model, np.inf).save(path)
    assert load(path).rmse == np.inf


def test_a_failed_save_leaves_the_old_file(model, path):
    before = path.read_bytes()
    with pytest.raises(TypeError):
        with_rmse(model, object()).save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_cut_or_flipped_bytes_are_refused_or_harmless(model, path):
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for length in (0, 10, len(whole) // 2, len(whole) - 5):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged or cut short"):
            load(path)
    X = model.response.observed.X[:3]
    for position in rng.integers(len(whole), size=40):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :])
        try:
            loaded = load(path)
        except InputError:
            continue
        np.testing.assert_array_equal(loaded.predictor.predict(X), model.predictor.predict(X))


def array_file(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def predictor(document):
    return document["model"]["responses"][0]["predictor"]


def first_array(document):
    return predictor(document)["encoder"]["source"]


@pytest.mark.parametrize(
    "change",
    [
        lambda document, members: document.update(format="other"),
        lambda document, members: document.update(model=3),
        lambda document, members: document["model"].update(kind="Popen"),
        lambda document, members: predictor(document).pop("region"),
        lambda document, members: predictor(document).update(rmse="text"),
        lambda document, members: members.pop(first_array(document)),
        lambda document, members: members.update({first_array(document): array_file(np.arange(2))}),
        lambda document, members: members.update({first_array(document): array_file(np.array([{}]))}),
    ],
)
def test_foreign_content_is_refused(path, change):
    rewrite(path, change)
    with pytest.raises(InputError, match="not a fewfit model"):
        load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    rewrite(path, lambda document, members: document.update(version=3))
    with pytest.raises(InputError, match="newer fewfit"):
        load(path)


def test_an_oversized_file_is_refused(path, monkeypatch):
    monkeypatch.setattr(model_archive, "MAX_UNPACKED_BYTES", 1_000_000)
    rewrite(path, lambda document, members: members.update(padding=bytes(1_000_000)))
    with pytest.raises(InputError, match="unpacks to more"):
        load(path)


def test_predicting_imports_neither_numba_nor_scikit_learn(path, batches):
    batches[:3].to_csv(path.with_name("rows.csv"), index=False)
    script = (
        "import sys; from fewfit.cli import cli; assert cli.run(['predict', *sys.argv[1:]]) == 0;"
        "sys.exit(', '.join({'numba', 'sklearn'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, path, path.with_name("rows.csv")], capture_output=True
    )
    assert done.returncode == 0, done.stderr


def test_keys_from_a_later_version_are_passed_over_unless_it_requires_them(model, path, batches):
    def add_keys(document, members):
        for node in (
            document,
            document["model"],
            predictor(document),
            document["model"]["schema"]["inputs"][0],
        ):
            node["from_a_later_version"] = [1]

    rewrite(path, add_keys)
    pd.testing.assert_frame_equal(load(path).predict(batches), model.predict(batches), check_exact=True)
    rewrite(path, lambda document, members: document.update(requires=["teleporting"]))
    with pytest.raises(InputError, match="newer fewfit"):
        load(path)


def test_the_manual_names_every_key_of_the_format(tmp_path):
    def keys(node):
        if isinstance(node, dict):
            # The keys under these two are names of options and of the user's columns.
            return set(node).union(*(keys(node[key]) for key in node if key not in ("keywords", "fillings")))
        return set().union(*map(keys, node)) if isinstance(node, list) else set()

    found = set()
    for released in Path(__file__).parents[2].glob("formats/*/*.fewfit"):
        load(released).save(tmp_path / "model.fewfit")
        with ZipFile(tmp_path / "model.fewfit") as archive:
            found |= keys(json.loads(archive.read("model.json")))
    page = (Path(__file__).parents[3] / "docs/model-file.md").read_text(encoding="utf-8")
    assert {"gather", "observed", "depths"} <= found
    assert found - set(re.findall(r"`(\w+)`", page)) == set()


def with_structure(model, **known):
    return replace(model, structure=replace(model.structure, **known))


def with_region(model, **parts):
    region = replace(model.predictor.region, **parts)
    return replace(
        model, responses=(replace(model.response, predictor=replace(model.predictor, region=region)),)
    )


def test_a_file_requires_what_an_older_reader_must_not_ignore(model, path):
    model.save(path)
    with ZipFile(path) as archive:
        assert json.loads(archive.read("model.json"))["requires"] == ["distribution"]
