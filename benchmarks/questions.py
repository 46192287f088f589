"""How often `fit` asks what it should, and how often it asks in vain.

    python benchmarks/questions.py [--tables 40] [--data DIR]
    python benchmarks/questions.py --constants [TEXT] [--tables 2] [--corpus DIR]

The tables are the tests' simulated ones, with seeds that the tests do not use. The DIR of --data may hold
real CSV files that have only inputs and then a target, about which no question on the inputs is needed.

--constants runs only the detectors, on those tables and on the harder ones of borderline.py. The DIR of
--corpus is that of corpus.py, whose tables have their true roles. Every third of them is set aside,
and spectra are left out for speed. For the simulated tables and then the real ones, it counts these faults:

    wrong       the inputs, groups, order or missing values are assumed wrongly
    silent      the same, with no doubt that could settle it
    needless    doubts about true inputs (one for each column), or about groups or an order that is not there
    structure   the design, mixture, log scales or bounds are wrong
"""

import argparse
import json
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import constants
import joblib
import numpy as np
import pandas as pd

from fewfit.data import as_table
from fewfit.data.infer.arrays import infer_structure
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.inference import infer
from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated
from fewfit.runtime import collecting_notes
from fewfit.study.questions import ask

sys.path.append(str(Path(__file__).parent.parent / "tests"))

FIRST_SEED = 1000
MOST_COLUMNS = 100
NEVER = 10**9  # a count or a ratio that no table reaches


@dataclass(repr=False)
class Always:
    """Stands for a rule's function, to switch the rule off."""

    answer: object

    def __call__(self, *_):
        return self.answer

    def __repr__(self):
        return f"always {self.answer}"


VARIATIONS = {
    f"data.{module}.{name}": values
    for module, names in {
        "patterns": {
            "SIGNIFICANCE": [0.001, 0.1],
            "MOST_SPAN": [1.01, 3],
            "_UNIQUE_SHARE": [1],
            "_ROWS_PER_TERM": [NEVER],
        },
        "infer.bounds": {
            "_NEAR": [0.01, 0.3],
            "_CROWDING_SIGNIFICANCE": [0, 0.1],
            "_FEWEST_ON_BOUND": [1, NEVER],
        },
        "infer.design": {
            "MOST_LEVELS": [6, 24],
            "MOST_REPLICATES": [3, NEVER],
            "_MOST_GRID_FACTORS": [7, 30],
            "_MOST_SETTINGS": [30, NEVER],
            "_FEWEST_RUNS_WITH_FLAW": [20],
            "_RUNS_PER_FLAW": [NEVER],
            "_CROSSED_SHARE": [0, 1],
            "_FEWEST_GRID_FACTORS": [2, NEVER],
            "_WEIGHT_TOLERANCE": [0.01, NEVER],
            "_TOTAL_OVER_PART": [NEVER],
            "_LOG_ASYMMETRY": [0],
            "_LINEAR_ASYMMETRY": [0],
            "_LOG_RATIO": [1, NEVER],
            "_LOG_MEDIAN": [1],
        },
        "infer.estimates": {"_MOST_BIAS": [NEVER], "_MOST_SPREAD": [NEVER], "_ERROR_CORRELATION": [1]},
        "infer.formulas": {"_AGREEING": [1], "_MOST_ROUNDING": [NEVER]},
        "infer.groups": {
            "_RECIPES_PER_MATERIAL": [NEVER],
            "_RUNS_PER_MATERIAL": [0, NEVER],
            "_FEWEST_NAMED": [5],
            "_FEWEST_UNNAMED": [3],
            "_REPEATED_NAMED": [0.5],
            "_REPEATED_UNNAMED": [0.1],
            "_MOST_BLANK": [0],
            "_STRETCHES_PER_GROUP": [1, 2],
            "_FEWEST_FIXED": [1, NEVER],
            "_LEAST_SERIAL": [0, NEVER],
            "_MOST_UNEVEN": [0, NEVER],
        },
        "infer.identifiers": {"_FEWEST_RUNS": [0], "_REPEAT_SCATTER": [0, NEVER]},
        "infer.leakage": {
            "_MOST_FOLLOWERS": [0, 100],
            "_RELATED": [0, 2],
            "_FEWEST_CHANNELS": [NEVER],
            "_CLOSE": [0.5, 0.85],
            "_VERY_CLOSE": [0.7, 2],
            "_MONOTONE": [2],
            "_FEWEST_PROXY_ROWS": [0],
            "_EVEN_RANGE": [0, NEVER],
        },
        "infer.unset_columns": {
            "_ROWS_PER_SETTING": [0, NEVER],
            "_FACTORS_SHARE": [0, 1],
            "_FACTORS_SIGNIFICANCE": [2],
        },
        "infer.layout": {
            "_RARE_SHARE": [0],
            "_EVEN_STEPS": [2],
            "_FOLLOWS": [0.2, 2],
            "_COMPUTED": [2],
            "_MOST_SKEW": [NEVER],
            "_UNRELATED": [1],
            "_ROWS_PER_REGRESSOR": [1],
            "_STANDARD_ERRORS": [2, NEVER],
        },
        "infer.ambiguous_cells": {"_ROWS_PER_LEVEL": [1, NEVER]},
        "infer.order": {
            "_FEWEST_LOG_ROWS": [8, 50],
            "_SMOOTH_INPUTS": [0.4, 2],
            "_THEIR_TARGET": [0.2, 0.8],
            "_TARGET_ALONE": [0.7, 2],
            "_DRIFT": [0, 2],
            "_DRIFT_SHARE": [0],
            "_SWEEP_EXCEPTIONS": [0],
            "_SORTED_EXCEPTIONS": [0, 0.1],
            "_MOST_BLOCKS": [0],
            "_ELAPSED_STEPS": [0, 1],
            "_NEIGHBOUR_ADVANTAGE": [0, NEVER],
        },
        "infer.repeats": {
            "_ROWS_PER_MATERIAL": [NEVER],
            "_NEARLY_FIXED": [1, 2],
            "_SAME_FACTOR": [2],
            "ROWS_PER_GROUP": [1.2, 2],
            "TIGHT": [0.1, 0.7],
            "_TIGHT_SHARE": [0, 1],
            "_FEWEST_GROUPS": [2, 10],
            "_OVER_CHANCE": [0, 3],
            "_GAP": [1.5, 4],
            "_SHORT_SHARE": [0],
            "_IN_GAP_OVER_LONG": [0.01, NEVER],
            "_IN_GAP_OVER_SHORT": [NEVER],
            "fills_grid": [Always(False)],
        },
    }.items()
    for name, values in names.items()
}


@dataclass(frozen=True)
class Known:
    """A table, and the truth about it."""

    name: str
    draft: Draft
    inputs: set[str]
    group: set[str]
    ordered: bool
    either: set[str] = field(default_factory=set)  # columns that may fairly be read both ways
    missing: dict = field(default_factory=dict)
    structure: dict = field(default_factory=dict)


def drafted(source, target):
    with collecting_notes():
        return Draft.of(as_table(source), Stated(target=target))


def simulated_tables(count):
    import borderline
    import situations

    for make in situations.PLAIN + situations.DOUBTFUL + borderline.KINDS:
        for seed in range(count):
            frame, truth = make(np.random.default_rng(FIRST_SEED + seed))
            group = truth.get("group", [])
            ids = group if len(group) == 1 else []
            yield Known(
                make.__name__,
                drafted(frame, "y"),
                inputs=set(frame) - {"y", "Run", "Date", truth.get("time"), *truth.get("ignore", []), *ids},
                group=set(group),
                ordered="ordered" in truth or "time" in truth,
                missing=truth.get("missing", {}),
                structure=truth.get("structure", {}),
            )


def real_tables(folder):
    for position, about in enumerate(json.loads((folder / "tables.json").read_bytes())):
        if position % 3 == 2:
            continue
        draft = drafted(folder / "tables" / f"{about['name']}.csv", about["target"])
        if len(draft.whole.names) > MOST_COLUMNS:
            continue
        inputs, candidates = about["inputs"], set(draft.candidates.names)
        if inputs == "rest":
            inputs = candidates - {*about["results"], *about["neither"], *about["either"]}
        yield Known(
            about["name"],
            draft,
            inputs=set(inputs) & candidates,
            group=set(about["group"]),
            ordered=about["ordered"],
            either=set(about["either"]),
            structure={"designed": about["kind"] == "design", "mixture": bool(about["mixture"])},
        )


def structure_facts(draft):
    inputs, ordered = draft.inputs, bool(draft.stated.time or draft.stated.ordered)
    categories = tuple((at,) for at in np.flatnonzero(inputs.categorical).tolist())
    found = infer_structure(inputs.X, draft.Y, ordered, categories)
    return {
        "design": found.design,
        "designed": found.design != "none",
        "mixture": bool(found.mixture),
        "log scales": [inputs.names[at] for at in found.log_scales],
        "bounds": found.bounds[0],
    }


def faults(known):
    with collecting_notes():
        draft, doubts = infer(known.draft)
    assumed = draft.stated
    unjudged = known.either | (known.group & known.inputs) | {assumed.time}
    is_wrong = {
        "inputs": bool((set(draft.inputs.names) ^ known.inputs) - unjudged),
        "groups": bool(set(assumed.by) - known.either) != bool(known.group - known.either),
        "order": bool(assumed.time or assumed.ordered) != known.ordered,
        "values": bool(known.missing) and assumed.missing != known.missing,
    }
    wrong = {topic for topic in is_wrong if is_wrong[topic]}
    needless = sum(len(known.inputs & set(each.columns)) for each in doubts if each.about == "inputs")
    needless += sum(each.about == "groups" and not known.group for each in doubts)
    needless += sum(each.about == "order" and not known.ordered for each in doubts)
    facts = structure_facts(draft) if known.structure else {}
    return {
        "wrong": bool(wrong),
        "silent": bool(wrong) and not wrong & {each.about for each in doubts},
        "needless": needless,
        "structure": any(facts[name] != true for name, true in known.structure.items()),
    }


def vary_constants(options):
    sets = {"": list(simulated_tables(options.tables or 2))}
    if options.corpus:
        sets["real: "] = list(real_tables(options.corpus))

    def count_faults():
        figures = {}
        for title, tables in sets.items():
            counts = Counter()
            for known in tables:
                counts.update(faults(known))
            figures |= {title + name: int(count) for name, count in counts.items()}
        return figures

    print("Tables:", " and ".join(str(len(tables)) for tables in sets.values()))
    constants.vary(count_faults, VARIATIONS, options.constants)


def questions_about(table, target=None):
    with collecting_notes():
        found = prepare(table, Stated(target=target))
        return found.dataset, ask(found.doubts, found.dataset, found.if_answered)


def reading(dataset):
    cells = len(dataset.X), int(np.isnan(dataset.X).sum())
    return set(dataset.schema.names), set(dataset.group), dataset.ordered, cells


def measure(kind, seed):
    import situations

    frame, truth = getattr(situations, kind)(np.random.default_rng(FIRST_SEED + seed))
    start = time.process_time()
    dataset, questions = questions_about(frame, "y")
    seconds = time.process_time() - start
    with collecting_notes():
        true = prepare(frame, Stated(target="y", **truth)).dataset
    is_right = reading(dataset) == reading(true)
    is_offered = any(answer.keywords == truth for each in questions for answer in each.answers)
    figures = {
        "asked": bool(questions),
        "assumed right": is_right,
        "right or offered": is_right or is_offered,
    }
    return {"kind": kind, **figures, "seconds": seconds}


def main():
    import situations

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=int, help="of each kind")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--corpus", type=Path)
    constants.add_option(parser)
    options = parser.parse_args()
    if options.constants is not None:
        vary_constants(options)
        return

    kinds = [make.__name__ for make in situations.PLAIN + situations.DOUBTFUL]
    runs = [joblib.delayed(measure)(kind, seed) for kind in kinds for seed in range(options.tables or 40)]
    found = pd.DataFrame(joblib.Parallel(n_jobs=-1)(runs)).groupby("kind", sort=False)
    print(found.mean().to_string(float_format="{:.2f}".format))
    for path in sorted(options.data.glob("*.csv")) if options.data else ():
        print(f"{path.stem}:", ", ".join(each.about for each in questions_about(path)[1]) or "no question")


if __name__ == "__main__":
    main()
