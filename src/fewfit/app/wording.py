"""Settings, parameters and added columns as the app has them: by the labels of their controls."""

from fewfit.api.options import CompareOptions, ForecastOptions
from fewfit.data.schema import Column, Schema
from fewfit.messages import Message, Translated, _, current_language, language
from fewfit.options import labels

CONTROLS = {
    **labels(ForecastOptions),
    **labels(CompareOptions),
    # Those of reading a file, and of using a model.
    "sheet": Message("Sheet"),
    "variable": Message("MATLAB variables"),
    "header_row": Message("Row of column names"),
    "decimal": Message("Decimal mark"),
    "date_order": Message("Order of dates"),
    "encoding": Message("Encoding"),
    "transpose": Message("Read each column as a sample"),
    "fix": Message("Lock"),
    "solve_for": Message("Find this input from measured responses"),
    "replicates": Message("Average the readings with the same"),
    "weights": Message("Environment variable FEWFIT_WEIGHTS"),
    "explain": Message("Explain each prediction"),
    "maximize": Message("Highest"),
    "minimize": Message("Lowest"),
    "match": Message("A value"),
    "ranges": Message("Limits"),
    "tolerance": Message("Tolerance (±)"),
    "min_chance": Message("Minimum chance in spec (%)"),
    "extrapolate": Message("Go beyond the data"),
    "explore": Message("Propose the next runs"),
    "candidates": Message("Possible recipes"),
    "input": Message("Add an input"),
    "kind": Message("Kind of design"),
    "runs": Message("Number of runs"),
}
ROLES = {
    "settable": Message("Set by me"),
    "measured": CONTROLS["measured"],
    "result": Message("Result"),
    "unused": Message("Leave out"),
}
DESIGNS = {
    "space-filling": Message("Space-filling"),
    "box-behnken": Message("Box-Behnken"),
    "composite": Message("Central composite"),
    "orthogonal": Message("Orthogonal array"),
}
TERMS = {
    "": Message("As many as the runs allow"),
    "linear": Message("Linear"),
    "interactions": Message("With interactions"),
    "full": Message("Full quadratic"),
    "backward": Message("Backward elimination"),
    "list": Message("My own list"),
}
PRESENT = Message("The present value (a soft sensor)")
SWAP = Message("Swap rows and columns")
ABOUT_TOLERANCES = Message(
    "With a tolerance of 2 or 5%, the input lies anywhere within ±2 or ±5% of its setting in each run. "
    "Chances allow for that."
)

FILLINGS = {
    "": Message("Detect from the values"),
    "held": Message("Repeated until the next sample"),
    "interpolated": Message("Interpolated linearly"),
    "none": Message("Measured in every row"),
}
# Those that the app offers. The rest are for scripts.
PARAMETERS = {
    "weights": Message("Folder of the weights"),
    "hidden": Message("Hidden units"),
    "activation": Message("Activation function"),
    "trainer": Message("Training method"),
    "max_epochs": Message("Maximum epochs"),
    "learning_rate": Message("Learning rate"),
    "momentum": Message("Momentum"),
    "patience": Message("Patience, in epochs"),
    "validation_share": Message("Share of rows for validation"),
    "n_networks": Message("Networks to average"),
    "n_members": Message("Networks to average"),
    "n_centres": Message("Radial units"),
    "width": Message("Width of a unit"),
    "ridge": Message("Penalty on the weights"),
    "n_particles": Message("Particles"),
    "population": Message("Population"),
    "n_iterations": Message("Iterations"),
    "n_trials": Message("Trials"),
    "search_epochs": Message("Epochs in the search"),
    "final_epochs": Message("Epochs after the search"),
    "n_folds": Message("Inner folds"),
}
_ADDED = {
    "prediction": Message("Predicted"),
    "interval": Message("Interval"),
    "in_range": Message("In range"),
    "step": Message("Step"),
    "row": Message("Row"),
    "time": Message("Time"),
    "chance": Message("Chance"),
    "chance_so_far": Message("Chance so far"),
    "chance_in_spec": Message("Chance in spec"),
    "compromise": Message("Compromise"),
    "expected_improvement": Message("Expected improvement"),
    "repeat": Message("Repeat"),
    "scatter": Message("Scatter"),
    "baseline": Message("Baseline"),
}


def as_control(keyword: str, value: str) -> str:
    if (keyword, value) == ("horizon", "0") or value.endswith("'"):
        return f"“{PRESENT if keyword == 'horizon' else SWAP}”"
    label = CONTROLS.get(keyword, CONTROLS["params"])
    return f"“{label}: {(DESIGNS | FILLINGS).get(value, value)}”" if value else f"“{label}”"


def heading(name: str, schema: Schema) -> str:
    """Give the heading of a column that fewfit added."""
    owners = (each for each in schema.targets if name.startswith(f"{each.name} ") and len(schema.targets) > 1)
    owner = max(owners, key=lambda each: len(each.name), default=None)
    prefix, rest = (f"{owner.label}: ", name[len(owner.name) + 1 :]) if owner else ("", name)
    if rest.endswith(" contribution"):
        return prefix + _("Contribution of {name}", name=rest.removesuffix(" contribution"))
    if rest.endswith(" share") and not rest.startswith("goal: "):
        return prefix + _("Share of {name}", name=rest.removesuffix(" share"))
    return prefix + str(_ADDED.get(rest, rest.removeprefix("goal: ")))


def response_heading(target: Column, schema: Schema) -> str:
    return chance_heading(target, schema) if target.event else target.name


def chance_heading(target: Column, schema: Schema) -> str:
    """Give the heading of an event's prediction."""
    assert target.event
    if target.is_failure:
        text = _("Chance of a failed run")
    elif target.event.trials:
        text = _("Chance in one trial")
    else:
        text = _("Chance of “{value}”", value=target.event.values[0])
    return f"{target.heading}: {text}" if len(schema.results) > 1 else text


def in_every_language(message: Message) -> dict[str, str]:
    with language(current_language(), as_control):
        return dict(Translated.of(message).texts)
