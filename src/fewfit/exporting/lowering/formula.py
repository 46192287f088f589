"""A formula and its spread as functions of a program. This mirrors models/formula.py."""

from functools import reduce
from operator import add

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.expressions.calculus import defined
from fewfit.data.expressions.tree import Expression
from fewfit.exporting.program import Function, Program, Value, apply, sqrt, square, where
from fewfit.models.formula import Formula, FormulaSpread


def lower_formula(program: Program, formula: Formula, inputs: int) -> Function:
    f = program.function("formula", "The formula at its fitted parameters.")
    z = f.parameter("z", inputs)
    return f.returns(
        f.let("y", _of_parameters(program, formula, inputs)(z, _given(f, "fitted", formula.parameters)))
    )


def lower_formula_spread(program: Program, spread: FormulaSpread, inputs: int) -> Function:
    formula, at = spread.formula, _of_parameters(program, spread.formula, inputs)
    f = program.function("formula_spread", "The noise, and what the parameters' errors add in this row.")
    z = f.parameter("z", inputs)

    def value(role: str, parameters: Array) -> Value:
        return f.let(f"{role}_value", at(z, _given(f, role, parameters)))

    variances = [spread.constant + spread.proportional * square(value("fitted", formula.parameters))]
    for number, (step, gain) in enumerate(zip(spread.steps, spread.gains.tolist(), strict=True)):
        change = value(f"ahead{number}", formula.parameters + step) - value(
            f"behind{number}", formula.parameters - step
        )
        variances.append(square(gain * change))
    return f.returns(f.let("spread", sqrt(reduce(add, variances))))


def _given(f: Function, role: str, parameters: Array) -> Value:
    """Give the parameters as a vector for each row. The last is spare, as no language has an empty one."""
    return f.let(role, f.constant(role, np.append(parameters, 0)) + 0 * f.parameters[0].item(0))


def _of_parameters(program: Program, formula: Formula, inputs: int) -> Function:
    f = program.function("expression", "The formula, of the inputs and the parameters.")
    leaves = {"input": f.parameter("z", inputs), "parameter": f.parameter("p", len(formula.parameters) + 1)}
    known: dict[Expression, Value] = {}

    def lowered(expression: Expression) -> Value:
        op, operands, value = expression = defined(expression)
        if op in leaves:
            return leaves[op].item(value)
        if op == "number":
            return Value("number", number=value)
        if not expression.leaves("input") and not expression.leaves("parameter"):
            return Value("number", number=Formula(expression, np.empty(0), 0).values(np.empty((1, 0))).item())
        if expression not in known:
            first, *others = map(lowered, operands)
            is_whole = op == "power" and others[0].op == "number" and others[0].number % 1 == 0
            if op in ("log", "sqrt") or (op == "power" and not is_whole and first.op != "number"):
                # MATLAB would go on with complex numbers.
                first = first + apply("divide", 0, where(first >= 0, 1, 0))
            known[expression] = f.let(
                f"t{len(f.steps)}", apply("minimum" if op == "min" else op, first, *others)
            )
        return known[expression]

    return f.returns(f.let("y", lowered(formula.expression) + 0 * leaves["parameter"].item(0)))
