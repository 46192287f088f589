"""The content of results.json."""

import json
import math
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fewfit._utils.formatting import function_name
from fewfit.data import Dataset
from fewfit.forecasting.lags import Lags
from fewfit.forecasting.results import Forecast, step_figures
from fewfit.forecasting.sensor_lags import SensorLags
from fewfit.messages import Message, Translated
from fewfit.models.questions import OpenQuestion
from fewfit.report.chances import base_rate_scores, tested
from fewfit.report.measures import Measure
from fewfit.study.chance_scores import base_rate, confusion
from fewfit.study.evaluation import Result, score_columns
from fewfit.study.remarks import rmse_with_mistyped
from fewfit.study.repeats import folds_vary, holdout_varies
from fewfit.study.results import Study

_SURFACE_EQUATION = ("factors", "real_terms", "coding", "mixture")  # of its history, without any test


def summary(study: Study) -> dict[str, Any]:
    plan, data = study.plan, study.plan.dataset
    targets = {each.dataset.schema.target: _of_response(each) for each in study.each()}
    content = {
        "saved": study.model.name,
        **(_of_response(study) if len(targets) == 1 else {"verdict": _verdict(study), "targets": targets}),
        "failed": study.failures,
        "data": {
            "name": data.name,
            "hash": plan.origin.data_hash,
            "rows": len((study.dataset if len(targets) == 1 else data).y),
            "holdout_rows": len(study.holdout.y) if study.holdout else 0,
            "target": data.schema.target if len(targets) == 1 else list(targets),
            "inputs": data.schema.inputs,
            "ordered": data.ordered,
            "time": data.structure.time,
            "group": _group(study),
            **_structure(data),
            "mistyped_rows": sorted({cell.row for cell in data.mistyped}),
        },
        "notes": study.notes,
        "settings": vars(plan.settings)
        | {
            "against": list(plan.settings.against),
            "own": list(plan.settings.own),
            "folds": len(study.splits),
        },
        "seed": plan.settings.seed,
        "command": plan.origin.command or None,
        "versions": plan.origin.versions,
    }
    if plan.repeats:
        varied = {"folds_vary": folds_vary(plan), "holdout_varies": holdout_varies(plan)}
        content["repeats"] = {"seeds": plan.settings.seeds, **varied}
    return content | _of_forecast(study) if isinstance(study, Forecast) else content


def _verdict(study: Study) -> dict[str, Any]:
    """Give the verdict, which for several responses is the worst one's."""
    found = {name: getattr(study.verdict, name) for name in ("grade", "status", "summary", "reasons")}
    return found | {"questions": list(map(_question, study.verdict.questions))}


def _question(question: OpenQuestion) -> dict[str, Any]:
    return vars(question) | {
        "answers": [vars(answer) | {"options": answer.options} for answer in question.answers]
    }


def _structure(data: Dataset) -> dict[str, Any]:
    structure, names = data.structure, data.schema.names
    parts = [names[at] for at in structure.mixture_parts]
    return {
        "measured": [names[at] for at in structure.measured],
        "blocks": [names[at] for at in structure.blocks],
        "design": structure.design,
        "mixture": structure.mixture and {"parts": parts, "total": structure.mixture.total},
        "log_scales": [names[at] for at in structure.log_scales],
        "ranges": {names[each.input]: [each.low, each.high] for each in structure.ranges},
        "constraints": structure.constraints,
        "bounds": dict(zip(data.schema.responses, structure.bounds, strict=True)),
    }


def _of_response(study: Study) -> dict[str, Any]:
    return {
        "verdict": _verdict(study),
        "models": {
            name: {
                **_figures(study, result),
                "learned_logarithms": result.learned_logs,
                "scale_power": None
                if study.dataset.is_event
                else result.predictor and result.predictor.errors.scale.power,
                **_with_mistyped(study.dataset, result),
                "training_fit": result.training,
                "structure": result.structure,
                "settings": result.settings,
                **_of_formula(study, result),
                "history": _history(study, result) | _encoded_inputs(study, result),
            }
            for name, result in study.results.items()
        },
        **_of_event(study),
        "checks": study.checks.by_name(),
        "influences": study.findings.influences,
        "level_means": study.findings.level_means,
    }


def _of_event(study: Study) -> dict[str, Any]:
    if not study.dataset.is_event:
        return {}
    target, parts, (base, *unseen) = study.dataset.schema.targets[0], tested(study), base_rate_scores(study)
    cells = ("true_positives", "false_negatives", "false_positives", "true_negatives")
    counts = (confusion(each.data, each.chances).astype(int).ravel() for each in parts)
    tables = [dict(zip(cells, each, strict=True)) for each in counts]
    return {
        "event": {
            "outcome": target.outcome,
            **vars(target.event),
            "base_rate": {"chance": base_rate(parts[0].data), **score_columns(base, None, *unseen)},
            **dict(zip(("confusion", "holdout_confusion"), tables, strict=False)),
        }
    }


def _history(study: Study, result: Result) -> dict[str, Any]:
    """Leave no claim about an event that holds only for the smoothed log odds that its models learn."""
    if not study.dataset.is_event:
        return result.history
    kept = _SURFACE_EQUATION if result.description.surface else result.history
    return {key.replace("rmse", "loss"): value for key, value in result.history.items() if key in kept}


def _of_formula(study: Study, result: Result) -> dict[str, Any]:
    measure = Measure.of(study)
    texts, scores = result.description.by_length, measure.values(result.rmse_by_length)
    found = [
        {"terms": terms, "formula": text, measure.key: scores[terms - 1]} for terms, text in texts.items()
    ]
    return {key: value for key, value in {"law": result.description.law, "by_length": found}.items() if value}


def _with_mistyped(data: Dataset, result: Result) -> dict[str, float]:
    is_known = result.predictor and not data.is_event and len(data.mistyped_rows.y)
    return {"rmse_with_mistyped": rmse_with_mistyped(data, result)} if is_known else {}


def _encoded_inputs(study: Study, result: Result) -> dict[str, list[str]]:
    """A history gives columns by their positions among these."""
    if not (result.predictor and study.evaluation.problem.has_plain_inputs):
        return {}
    return {"inputs": result.predictor.encoder.names(study.dataset.schema.inputs)}


def _group(study: Study) -> str | tuple[str, ...] | None:
    if isinstance(study, Forecast):
        return study.model.group
    names = study.dataset.group
    return names[0] if len(names) == 1 else names or None


def _figures(study: Study, result: Result) -> dict[str, Any]:
    repeats = {} if result.repeats is None else {"repeats": result.repeats.to_dict("list")}
    measure = Measure.of(study)
    return {**result.figures(), f"fold_{measure.key}": measure.values(result.fold_rmse), **repeats}


def _of_forecast(study: Forecast) -> dict[str, Any]:
    model, lags = study.model, study.plan.lags
    steps = [
        {
            **step_figures(step),
            "inputs": [column.name for column in saved.gather.inputs(model.schema)],
            "models": {name: _figures(study, result) for name, result in step.results.items()},
        }
        for step, saved in zip(study.findings.steps, model.steps, strict=True)
    ]
    return {
        "horizon": model.horizon,
        "history": model.history,
        "least_history": model.least_history,
        "known": model.known,
        "clock": model.clock,
        **_lags(lags, model.schema.names),
        "alarms": study.alarms,
        "steps": steps,
    }


def _lags(lags: Lags | SensorLags, names: list[str]) -> dict[str, Any]:
    if isinstance(lags, SensorLags):
        return {"dead_times": dict(zip(names, lags.dead_times, strict=True))}
    depths = {"own": lags.own, "inputs": lags.inputs, "level": lags.level}
    return {
        "lags": depths
        | {"season": lags.season, "calendar": lags.calendar, "trending": [names[at] for at in lags.trending]}
    }


def write_json(content: Any, path: Path) -> None:
    """Strict JSON, which any language can read: what is undefined is null, never NaN."""
    text = json.dumps(_plain(content), indent=1, ensure_ascii=False, allow_nan=False)
    # A file name that is not valid Unicode ends up as a JSON escape.
    path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Message | Translated):
        return str(value)
    if callable(value):
        return function_name(value)
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
