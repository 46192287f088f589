"""Brings the document of an older file to the present format. The arrays stay where they are."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from fewfit.data.infer.arrays import infer_structure

_PART_KINDS = ("Layered", "Radial", "Factored")


def from_format_1(node: Any) -> dict[str, Any]:
    model, verdict = _unwrapped(node), {"grade": "not recorded"}
    if node["class"] == "Model":
        schema = {"inputs": model["schema"]["inputs"], "responses": [{"name": model["schema"]["target"]}]}
        response = {"predictor": model, "observed": model["observed"], "verdict": verdict}
        return {"kind": "table", "name": model["name"], "schema": schema, "responses": [response]}
    *inputs, target = model["schema"]["inputs"]
    steps = [{"gather": step["gather"], "predictor": step["model"]} for step in model["steps"]]
    schema = {"inputs": inputs, "responses": [target]}
    return model | {"kind": "forecast", "schema": schema, "steps": steps, "verdict": verdict}


def with_structure(model: dict[str, Any], read_array: Callable[[str], np.ndarray]) -> dict[str, Any]:
    """Before 0.3.0 no structure was saved, so it is inferred from the rows that the file holds."""
    if model["kind"] != "table" or "structure" in model:
        return model
    observed, inputs = model["responses"][0]["observed"], model["schema"]["inputs"]
    categories = tuple((at,) for at, column in enumerate(inputs) if column.get("categories"))
    found = infer_structure(read_array(observed["X"]), read_array(observed["y"])[:, None], False, categories)
    bounds = [each["predictor"].get("bounds", ["-inf", "inf"]) for each in model["responses"]]
    return model | {"structure": json.loads(json.dumps(asdict(found) | {"bounds": bounds}))}


def _unwrapped(node: Any) -> Any:
    """Format 1 wrapped each object in its class's name, and each array and infinite number in a tag."""
    match node:
        case {"class": name, "fields": dict(fields)}:
            kind = {"kind": name.lower()} if name in _PART_KINDS else {}
            return kind | {key: _unwrapped(value) for key, value in fields.items()}
        case {"array": text} | {"float": text}:
            return text
        case list():
            return list(map(_unwrapped, node))
    return node
