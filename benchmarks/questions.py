"""How often `fit` asks what it should, and how often it asks in vain.

    python benchmarks/questions.py [--tables 40] [--data DIR]

The tables are the tests' simulated ones, with seeds that the tests do not use. DIR may hold real CSV files
that have only inputs and then a target, about which no question on the inputs is needed.
"""

import argparse
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated
from fewfit.runtime import collecting_notes
from fewfit.study.questions import ask

sys.path.append(str(Path(__file__).parent.parent / "tests"))

FIRST_SEED = 1000


def questions_about(table, target=None):
    with collecting_notes():
        found = prepare(table, Stated(target=target))
        return found.dataset, ask(found.doubts, found.dataset, found.if_answered)


def reading(dataset):
    return set(dataset.schema.names), set(dataset.group), dataset.ordered, int(np.isnan(dataset.X).sum())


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
    parser.add_argument("--tables", type=int, default=40, help="of each kind")
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()

    kinds = [make.__name__ for make in situations.PLAIN + situations.DOUBTFUL]
    runs = [joblib.delayed(measure)(kind, seed) for kind in kinds for seed in range(options.tables)]
    found = pd.DataFrame(joblib.Parallel(n_jobs=-1)(runs)).groupby("kind", sort=False)
    print(found.mean().to_string(float_format="{:.2f}".format))
    for path in sorted(options.data.glob("*.csv")) if options.data else ():
        print(f"{path.stem}:", ", ".join(each.about for each in questions_about(path)[1]) or "no question")


if __name__ == "__main__":
    main()
