"""Finds a short formula: a constant and a few products of simple shapes, for the target or its logarithm.

A search among thousands of terms fits noise well. So its formula stands only if it is far better than a
smoother. Otherwise the search copies the smoother, at the rows and at points around them, where there is no
noise to fit (projection; Piironen, Paasiniemi and Vehtari 2020).
"""

from collections.abc import Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data.expressions.tree import RESPONSE, Expression, Tape, computed, constant, leaf, node
from fewfit.estimators.column_order import order_by_values
from fewfit.estimators.formula.smoother import smoothed
from fewfit.estimators.rows import Rows
from fewfit.runtime import checkpoint

MOST_TERMS = 12  # a choice: what a handbook would print
MOST_COMPLEXITY = 4.5  # of one term, tuned: it admits a²·b² and three centred inputs, but no two exponentials
MOST_ROWS, MOST_COLUMNS, PROBES = 400, 30, 150  # choices, which bound the time
LEADING_COLUMNS = 6  # a choice: so many may enter a product before they have a term of their own
STRETCHES = 20  # a choice: ordered rows are cut into so many blocks, because neighbours share their errors
PRICE = 0.01  # a choice: the share of the squared error that a term, or a step of complexity, must remove
LUCK = 25.0  # tuned: the deviance that the best of thousands of terms may remove by chance
REACH = 0.5  # a choice: the guarded formula holds this share of an input's range beyond it
DECAYS, STEEPNESS = (2, 6), 4  # choices: the rates of exp and tanh, over an input's range
ROUNDING = 1e-11  # a choice: a relative error below this is none
FEWEST_DIGITS = 6  # a choice: as in a handbook
PRINTED = 1e-4  # a choice: the share of the range that rounding may cost
COLLINEAR = 1e-8  # a choice: the least share of a term's sum of squares that must be new

Term = tuple[int, ...]  # the positions of its factors; () is the constant


class Found(NamedTuple):
    """A formula, left = right."""

    terms: int  # not counting the constant
    left: Expression  # the response, or its logarithm
    right: Expression
    guarded: Expression  # predicts the target itself, and levels off far from the rows
    criterion: float
    digits: int  # that its numbers need
    law: str = ""  # its name, if it is one of the named laws


class _Factor(NamedTuple):
    column: int
    shape: Expression
    complexity: float  # a choice: 1 for the input itself, and more as it gets harder to read


class _Sum(NamedTuple):
    """A formula while it is a candidate, with its predictions of the target at each point."""

    terms: list[Term]
    is_logged: bool
    coefficients: Array
    predicted: Array


def criterion(deviance: float, constants: int, rows: Rows) -> float:
    """Add BIC's penalty to n·log(mean squared error), plus 2·Σ log y if the errors are those of log y."""
    effective = _effective_count(rows)
    return float(deviance + constants * max(np.log(effective), 1) * len(rows) / effective)


def discover(rows: Rows, rng: np.random.Generator) -> tuple[list[Found], Found]:
    """Return the best formula found of each length, from the mean upwards, and the one to use."""
    sample = rows.sample(MOST_ROWS, rng)
    y, n = sample.y, len(sample)
    columns = [int(at) for at in order_by_values(sample.X) if _varies(sample.X[:, at])]
    if not columns or not _varies(y):
        mean = _finished(_Sum([], False, rows.y.mean(keepdims=True), y), [], rows)
        return [mean], mean
    points = np.zeros((n + PROBES, rows.X.shape[1]))
    points[:, columns] = np.r_[sample.X[:, columns], _probes(rows.X[:, columns], rng)]
    signal, variance, left_out = smoothed(points[:, columns], y, _blocks(sample))
    telling = [columns[at] for at in _telling(sample.X[:, columns], y)]
    factors = [factor for at in telling for factor in _factors(at, rows.X[:, at])]
    values = np.array(Tape([factor.shape for factor in factors])(input=points.T)).T
    scales = [False, True] if rows.y.min() > 0 else [False]

    most, row_weight = min(MOST_TERMS, n // 3), _effective_count(sample) / n
    sums = [each for log in scales for each in _sums(factors, values[:n], y, np.ones(n), log, most, 0)]
    # The 2 is Akaike's price of the constant, which the smoother pays by leaving rows out.
    losses = [
        _deviance(y, each.predicted, each.is_logged) + (2 + LUCK * len(each.terms)) / row_weight
        for each in sums
    ]
    # The smoother's rows that were left out still helped to choose a length for each column.
    if min(losses) > min(_deviance(y, left_out, log) for log in scales) + len(columns):
        # A copy's error on new rows is about the smoother's own, plus its distance from the smoother.
        error, most = np.mean((left_out - y) ** 2), min(MOST_TERMS, n - 2)
        weights = np.r_[np.full(n, 1 / n), np.full(PROBES, 1 / PROBES)] / variance
        weights /= weights.sum()
        sums = []
        for log in scales:
            # Times the squared slope of exp, errors in log y count as those in y do.
            target = np.maximum(signal, y.min() / 2) if log else signal
            weighed = weights * target**2 if log else weights
            sums += _sums(factors, values, target, weighed, log, most, PRICE * error)
        distances = [weights @ (each.predicted - signal) ** 2 for each in sums]
        losses = [
            np.log(error + far) + PRICE * len(each.terms) for far, each in zip(distances, sums, strict=True)
        ]
    best: dict[int, Found] = {}
    for each in (sums[at] for at in np.argsort(losses, kind="stable")):
        if len(each.terms) not in best and (each.terms or not each.is_logged):
            best[len(each.terms)] = _finished(each, factors, rows)
    return [best[length] for length in sorted(best)], next(iter(best.values()))


def _varies(values: Array) -> bool:
    return bool(np.ptp(values) > ROUNDING * np.abs(values).max())


def _blocks(rows: Rows) -> Indices:
    if rows.splitter.ordered and not rows.is_grouped:
        return np.arange(len(rows)) * STRETCHES // len(rows)
    return rows.splitter.blocks


def _effective_count(rows: Rows) -> float:
    """Count the rows as the geometric mean of the two extremes: all independent, and one for each block."""
    return float(np.sqrt(len(rows) * len(np.unique(_blocks(rows)))))


def _deviance(y: Array, predicted: Array, is_logged: bool) -> float:
    misses = y - predicted
    if is_logged:  # the geometric mean is the Jacobian
        misses = np.log(y / np.maximum(predicted, ROUNDING * y)) * np.exp(np.log(y).mean())
    return float(len(y) * np.log(max(np.mean(misses**2), ROUNDING**2 * np.mean(y**2), np.finfo(float).tiny)))


def _probes(X: Array, rng: np.random.Generator) -> Array:
    """Move rows towards others in half of their inputs, and now and then anywhere within an input's reach.

    A formula that must follow the smoother there too cannot swing wildly between the rows, or beyond them.
    """
    start, end = X[rng.integers(len(X), size=(2, PROBES))]
    steps = rng.random(start.shape) * rng.integers(2, size=start.shape)
    strays = rng.random(start.shape) < 0.5 / X.shape[1]
    moved = np.where(strays, rng.uniform(*_reach(X, True), start.shape), start + steps * (end - start))
    has_two_levels = ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)
    return np.where(has_two_levels, np.where(steps > 0.5, end, start), moved)


def _reach(X: Array, avoids_zero: bool) -> tuple[Array, Array]:
    """Widen the inputs' ranges. Logarithms, roots and ratios end at 0, so theirs go only halfway to it."""
    low, high = X.min(axis=0), X.max(axis=0)
    margin = REACH * (high - low)
    return np.where(avoids_zero & (low >= 0), np.maximum(low - margin, low / 2), low - margin), high + margin


def _telling(X: Array, y: Array) -> list[int]:
    """Rank columns by matching pursuit: each next one, or its square, best explains what is left of y."""
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    shapes = np.stack([Z, Z**2 - 1])
    shapes /= np.maximum(np.linalg.norm(shapes, axis=1, keepdims=True), 1)  # a balanced flag's square is 0
    rest, ranked = (y - y.mean()) / y.std(), list[int]()
    for _ in range(min(MOST_COLUMNS, X.shape[1])):
        fits = rest @ shapes
        sizes = np.abs(fits).round(9)  # so that rounding errors break no ties
        sizes[:, ranked] = -1
        shape, column = np.unravel_index(sizes.argmax(), sizes.shape)
        rest = rest - fits[shape, column] * shapes[shape, :, column]
        ranked.append(int(column))
    return ranked


def _factors(column: int, values: Array) -> list[_Factor]:
    """List the shapes that an input's levels can support. Their constants scale with its unit."""
    x, levels = leaf("input", column), np.unique(values)
    low, span = levels[0], np.ptp(levels)
    first, middle, last = np.quantile(values, [0.2, 0.5, 0.8], method="lower")

    def beyond(origin: float) -> Expression:
        return node("subtract", x, origin) if origin else x

    if len(levels) == 2:
        shapes = [(x, 1), (beyond(levels.mean()), 1.5), (node("subtract", levels[1], x), 1.5)]
    else:
        centred = beyond(middle)
        shapes = [(x, 1), (centred, 1.5), (node("power", x, 2), 2), (node("power", centred, 2), 2.5)]
        shapes += [(node("sqrt", x), 2)] if low >= 0 else []
        shapes += [(node("log", node("divide", x, middle)), 2), (node("power", x, -1), 2)] if low > 0 else []
    if len(levels) > 3:
        shapes += [(node("power", x, 3), 3), (node("power", centred, 3), 3.5)]
        shapes += [(node("exp", node("multiply", -rate / span, beyond(low))), 3) for rate in DECAYS]
        shapes += [(node("power", x, -2), 3)] if low > 0 else []
        shapes += [(node("divide", x, node("add", x, middle)), 3)] if low >= 0 and middle > 0 else []
    if len(levels) > 4:
        shapes += [
            (node("tanh", node("multiply", STEEPNESS / span, beyond(at))), 4) for at in (first, middle, last)
        ]
    return [_Factor(column, *each) for each in shapes]


def _design(values: Array, terms: list[Term]) -> Array:
    design = np.ones((len(values), 1 + len(terms)), order="F")
    for place, term in enumerate(terms, 1):
        for at in term:
            design[:, place] *= values[:, at]
    return design


def _least_squares(design: Array, target: Array) -> Array:
    sizes = np.abs(design).max(axis=0)
    return np.linalg.lstsq(design / sizes, target, rcond=None)[0] / sizes


def _sums(
    factors: list[_Factor], values: Array, y: Array, weights: Array, is_logged: bool, most: int, enough: float
) -> Iterator[_Sum]:
    """Search on one scale, and fit the coefficients of each length."""
    roots = np.sqrt(weights)
    target = roots * (np.log(y) if is_logged else y)
    for terms in _search(factors, values, target, roots, most, enough):
        design = _design(values, terms)
        coefficients = _least_squares(design * roots[:, None], target)
        right = design @ coefficients
        yield _Sum(terms, is_logged, coefficients, np.exp(right) if is_logged else right)


def _search(
    factors: list[_Factor], values: Array, target: Array, roots: Array, most: int, enough: float
) -> list[list[Term]]:
    """Drop, swap or add a term, until there are `most` or the sum of squares is small `enough`.

    A new term is one factor times a parent: a term, a term less one factor, or a leading column.
    """
    values = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    columns, _, complexities = zip(*factors, strict=True)
    same_column = np.equal.outer(columns, columns)
    leading = [(at,) for at, factor in enumerate(factors) if factor.complexity < 2][: 2 * LEADING_COLUMNS]
    exact, squares = float(ROUNDING**2 * (target @ target)), values**2

    def complexity(term: Term) -> float:
        return sum(factors[at].complexity for at in term)

    best: dict[int, tuple[float, list[Term]]] = {}
    terms: list[Term] = []
    for _ in range(1 + 6 * most):
        checkpoint()
        Q, R = np.linalg.qr(_design(values, terms) * roots[:, None])
        residual = target - Q @ (Q.T @ target)
        rss = max(float(residual @ residual), exact)
        own_prices = np.exp([PRICE * complexity(t) for t in terms])
        if len(terms) not in best or rss * own_prices.prod() < best[len(terms)][0]:
            best[len(terms)] = rss * own_prices.prod(), terms.copy()
        # Row j is the direction, in Q's basis, that only term j reaches. Dropping it adds lost[j]² to rss.
        unique = np.linalg.inv(R)[1:]
        unique /= np.linalg.norm(unique, axis=1, keepdims=True)
        lost = unique @ (Q.T @ target)
        dropped = (rss + lost**2) * own_prices.prod() / own_prices
        if terms and dropped.min() < (1 - PRICE) * best[len(terms) - 1][0]:
            del terms[dropped.argmin()]
            continue
        if rss <= max(exact, enough):
            break
        shorter = [term[:at] + term[at + 1 :] for term in terms for at in range(len(term))]
        parents = [
            t for t in dict.fromkeys([(), *terms, *shorter, *leading]) if complexity(t) + 1 <= MOST_COMPLEXITY
        ]
        P = _design(values, parents[1:]).T * roots
        # Each candidate's products with the residual and with Q, with no need to build the candidates.
        products = (np.c_[residual, Q].T[:, None] * P).reshape(-1, len(target)) @ values
        products, sizes = products.reshape(-1, len(parents), len(factors)), P**2 @ squares
        new = sizes - (products[1:] ** 2).sum(axis=0)
        is_repeat = np.array([same_column[[*parent]].any(axis=0) for parent in parents])
        total = np.add.outer([complexity(parent) for parent in parents], complexities)
        is_barred = is_repeat | (new <= COLLINEAR * sizes) | (total > MOST_COMPLEXITY)
        new[is_barred] = np.inf
        price = np.where(is_barred, np.inf, np.exp(PRICE * total))
        along, lost = np.tensordot(unique, products[1:], 1), lost[:, None, None]
        swapped = rss + lost**2 - (products[0] + along * lost) ** 2 / (new + along**2)
        swapped = np.maximum(swapped, COLLINEAR * rss) * price / own_prices[:, None, None]
        if terms and swapped.min() < (1 - PRICE) * rss:
            at, parent, factor = np.unravel_index(swapped.argmin(), swapped.shape)
            del terms[at]
        elif len(terms) < most and not is_barred.all():
            added = np.maximum(rss - products[0] ** 2 / new, COLLINEAR * rss) * price
            parent, factor = np.unravel_index(added.argmin(), added.shape)
        else:
            break
        terms.append(tuple(sorted((*parents[parent], int(factor)))))
    return [each for _, each in best.values()]


def _finished(found: _Sum, factors: list[_Factor], rows: Rows) -> Found:
    """Write a sum as expressions, and score it on all of the rows."""
    X, y, coefficients = rows.X, rows.y, found.coefficients.copy()
    shapes = [[factors[at].shape for at in term] for term in found.terms]
    for at, (shape, *others) in enumerate(shapes):
        if shape.op == "log" and not others:  # alone, log(x/m) is log(x) less a constant
            x, middle = shape.operands[0].operands
            shapes[at] = [node("log", x)]
            coefficients[0] -= coefficients[at + 1] * np.log(middle.value)
    if len(rows) > MOST_ROWS:  # a Gauss-Newton step lets the rows count that the search did not see
        design = np.column_stack([computed(reduce(_times, each, constant(1)), X) for each in [[], *shapes]])
        fitted = np.exp(design @ coefficients) if found.is_logged else design @ coefficients
        coefficients += _least_squares(design * fitted[:, None] if found.is_logged else design, y - fitted)
    if not found.is_logged and abs(coefficients[0]) <= ROUNDING * np.abs(y).max():
        coefficients[0] = 0
    right = _added(coefficients, shapes)
    guarded = _added(
        coefficients, [[within_reach(shape, X, _ends_at_zero(shape)) for shape in each] for each in shapes]
    )
    # Choosing a term is counted as fitting one more constant.
    return scored(len(shapes), 1 + 2 * len(shapes), found.is_logged, right, guarded, rows)


def scored(
    terms: int, constants: int, is_logged: bool, right: Expression, guarded: Expression, rows: Rows
) -> Found:
    """Score a formula, and keep its predictions within a range's length of the results."""
    fitted, y = np.exp(computed(right, rows.X)) if is_logged else computed(right, rows.X), rows.y
    low, high = min(y.min(), fitted.min()), max(y.max(), fitted.max())
    floor, ceiling = low - (high - low), high + (high - low)
    if is_logged:
        left, guarded = node("log", RESPONSE), node("exp", node("min", guarded, np.log(ceiling)))
    else:
        left, guarded = RESPONSE, _clipped(guarded, floor, ceiling)
    score = criterion(_deviance(y, fitted, is_logged), constants, rows)
    return Found(terms, left, right, guarded, score, _digits(right, rows.X))


def _digits(right: Expression, X: Array) -> int:
    """Count the digits with which the printed formula gives the same results. Terms may nearly cancel."""
    exact = computed(right, X)

    def suffice(digits: int) -> bool:
        rounded = right.replaced("number", lambda value: constant(float(f"{value:.{digits}g}")))
        return bool(np.abs(computed(rounded, X) - exact).max() <= PRINTED * np.ptp(exact))

    return next(filter(suffice, range(FEWEST_DIGITS, 15)), 15) if np.ptp(exact) else FEWEST_DIGITS


def _added(coefficients: Array, shapes: list[list[Expression]]) -> Expression:
    parts = [reduce(_times, each, constant(by)) for by, each in zip(coefficients, [[], *shapes], strict=True)]
    return reduce(partial(node, "add"), parts[1:] if shapes and not coefficients[0] else parts)


def within_reach(shape: Expression, X: Array, ends_at_zero: bool) -> Expression:
    """Make a shape of one input level off far from the rows."""
    (column,) = shape.leaves("input")
    low, high = map(float, _reach(X[:, column], ends_at_zero))
    return shape.replaced("input", lambda at: _clipped(leaf("input", at), low, high))


def _ends_at_zero(shape: Expression) -> bool:
    return shape.op in ("log", "sqrt", "divide") or _is_reciprocal(shape)


def _is_reciprocal(shape: Expression) -> bool:
    return shape.op == "power" and shape.operands[1].value < 0


def _times(product: Expression, shape: Expression) -> Expression:
    if _is_reciprocal(shape):
        x, exponent = shape.operands
        return node("divide", product, x if exponent.value == -1 else node("power", x, -exponent.value))
    return node("multiply", product, shape)


def _clipped(expression: Expression, low: float, high: float) -> Expression:
    return node("min", node("max", expression, low), high)
