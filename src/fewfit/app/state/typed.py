"""Turns what was typed and picked into fewfit's options. A gap or a doubt is an InputError."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from fewfit._utils.formatting import Percentage, cell_text
from fewfit.api.options import FORECAST_MODELS
from fewfit.app.state.stored import (
    ConditionForm,
    DesignForm,
    Formulas,
    Kind,
    Question,
    Term,
    Training,
)
from fewfit.app.wording import CONTROLS, PARAMETERS
from fewfit.data.schema import Column
from fewfit.data.tables.formats import Format
from fewfit.data.tables.percentages import has_percent_sign
from fewfit.estimators.catalog import CORRECTED, FORECASTERS, FORMULA, MODELS, SURFACE, Entry, default_models
from fewfit.estimators.formula.law import spelt
from fewfit.messages import InputError, Message, _
from fewfit.models import Model
from fewfit.reading.cells import is_doubtful
from fewfit.study.settings import Settings, parse_value


def as_text(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"


def number(text: str, of: Column | Message | str) -> float:
    """A category's code, or a number with either decimal mark."""
    column = of if isinstance(of, Column) else Column(str(of))
    if not text.strip():
        raise InputError("Enter a value for “{name}”.", name=column.name)
    if "," in text and is_doubtful(text.strip()) and not column.categories:
        raise InputError(
            "For “{name}”, “{text}” could be {one} or {other}. Type one of these.",
            name=column.name,
            text=text,
            one=text.replace(",", "."),
            other=text.replace(",", ""),
        )
    return column.value(text, strict=True)


def optional(text: str, of: Column | Message | str) -> float | None:
    return number(text, of) if text.strip() else None


def as_option(text: str, of: Message | str, written: Format | None = None) -> float | str | None:
    """Read a number for a column that is so `written`, or not yet known. A percentage keeps its sign."""
    if written and written.percent:
        value = optional(text, Column(str(of), format=written))
    elif (value := optional(text, of)) is None or not has_percent_sign(text):
        return value
    return None if value is None else cell_text(Percentage(value))


def amount(text: str, column: Column) -> float:
    """Read a difference, such as a step."""
    number(text, column.name)  # which refuses a doubtful comma
    return column.amount(text)


def whole(text: str, of: Message) -> int | None:
    if (value := optional(text, of)) is not None and value % 1:
        raise InputError("{name} takes a whole number.", name=of)
    return None if value is None else int(value)


def offered_models(kind: Kind, formulas: Formulas | None = None) -> dict[str, Entry]:
    """List the models that can be ticked. A formula runs because it was typed."""
    if kind == "forecast":
        return {
            name: each
            for name, each in (MODELS | FORECASTERS).items()
            if each.forecasts and each.is_installed
        }
    hidden = [FORMULA] if formulas and formulas.given else [FORMULA, CORRECTED]
    return {name: entry for name, entry in MODELS.items() if name not in hidden}


def chosen_models(
    training: Training, kind: Kind, designed: bool, formulas: Formulas | None = None
) -> list[str]:
    """List the one to save, then the rest in the catalog's order. `formula` stands for all that are typed."""
    own = [FORMULA] if kind == "train" and formulas and (formulas.given or formulas.find) else []
    usual = FORECAST_MODELS if kind == "forecast" else default_models(training.effort, designed)
    chosen = (["auto"] if own else usual) if training.models is None else training.models
    ticked = [name for name in offered_models(kind, formulas) if name in chosen]
    return sorted(own + ticked, key=lambda name: name != training.favourite)


def training_options(
    training: Training, kind: Kind, designed: bool, formulas: Formulas | None = None
) -> Question:
    if not (models := chosen_models(training, kind, designed, formulas)):
        raise InputError("Choose at least one model.")
    params = {model: given for model in models if (given := _parameters(training.params.get(model, {})))}
    if not 0 <= (holdout := optional(training.holdout, CONTROLS["holdout"]) or 0) <= 50:
        raise InputError("{setting.holdout} takes a share from 0 to 50%.")
    options: Question = {
        "models": models,
        "params": params,
        "effort": training.effort,
        "holdout": holdout / 100 or None,
    }
    options |= {
        "folds": whole(training.folds, CONTROLS["folds"]),
        "seed": whole(training.seed, CONTROLS["seed"]) or 0,
    }
    if kind == "train" and (repeats := whole(training.repeats, CONTROLS["repeats"])) not in (None, 1):
        options["repeats"] = repeats
    texts = formulas.given if formulas and kind == "train" else ()
    try:
        Settings(**options, formulas=texts)  # a mistake is refused now, and not after a process has started
    except InputError as error:
        if label := PARAMETERS.get(str(error.message.values.get("name"))):
            error.message.values["name"] = f"“{label}”"
        raise
    if formulas and texts:
        options |= {"formula": texts, "sd": formulas.sd}
    if kind == "train" and SURFACE in models and training.terms:
        if not (terms := training.listed_terms.strip() if training.terms == "list" else training.terms):
            raise InputError("Enter a value for “{name}”.", name=CONTROLS["terms"])
        options["terms"] = terms
    return options | ({"against": training.against} if kind == "train" else {})


def _parameters(texts: Mapping[str, str]) -> Question:
    return {name: parse_value(text.strip()) for name, text in texts.items() if text.strip()}


def sum_text(terms: Sequence[Term]) -> str:
    parts = []
    for term in terms:
        if not term.name:
            raise InputError("A goal or a condition lacks a name. Pick one, or remove that line.")
        weight = number(term.weight, _("Weight of {name}", name=term.name))
        name = spelt(term.name)
        parts.append(name if weight == 1 else f"{as_text(weight)}*{name}")
    return " + ".join(parts)


def rule_texts(rules: Sequence[ConditionForm]) -> list[str]:
    sums = [sum_text(rule.terms) for rule in rules]
    pairs = zip(rules, sums, strict=True)
    return [f"{text} {rule.relation} {cell_text(_required(rule.limit, text))}" for rule, text in pairs]


def _required(text: str, of: str) -> float | str | None:
    number(text, of)
    return as_option(text, of)


def tolerances_of(texts: Mapping[str, str], model: Model) -> dict[str, str]:
    """Return those that were typed for the model's numbers, with a decimal comma read as elsewhere."""
    found = {}
    for column in model.schema.inputs:
        if (text := texts.get(column.name, "").strip()) and not column.categories:
            found[column.name] = text
            if "," in text:
                digits = text.rstrip("%％")
                found[column.name] = as_text(number(digits.lstrip("±"), column)) + text[len(digits) :]
    return found


def design_options(design: DesignForm) -> Question:
    inputs: dict[str, Any] = {}
    for factor in design.factors:
        if not (name := factor.name.strip()) or name in inputs:
            raise InputError("Every input and response needs a name of its own.")
        if factor.kind == "categories":
            inputs[name] = re.split("[,，、;；]", factor.categories)
        else:
            kind_of_range = () if factor.kind == "range" else (factor.kind,)
            inputs[name] = (_required(factor.low, name), _required(factor.high, name), *kind_of_range)
    options = {"input": inputs, "response": design.responses, "kind": design.kind}
    return options | {"runs": whole(design.runs, CONTROLS["runs"]), "require": rule_texts(design.rules)}
