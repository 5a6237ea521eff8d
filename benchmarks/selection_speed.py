"""The CPU time of `MarkerSelector.fit` beside cv.glmnet's on the public cohorts, and its growth with the table.

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python benchmarks/selection_speed.py DIRECTORY [TASK ...]

Ours gets the raw training rows of each cohort's first fold; glmnet gets them already logged and standardized. A
question about dilution is answered with PQN.
"""

import sys
import time
import timeit
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cohort_splits import iter_cohorts
from peers import fit_glmnet, standardize_split

from aimarkerfinder import MarkerSelector
from aimarkerfinder.data.decisions import OpenQuestionsError
from aimarkerfinder.simulation import simulate

BASE_SHAPE = {"samples": 300, "features": 2000, "classes": 3, "layers": 2}
REPEAT_COUNT = 3


def compare_with_glmnet(directory: Path, tasks: list[str]) -> pd.DataFrame:
    """Return the geometric means of the median seconds and of their ratio, by type of outcome."""
    rows = []
    for task in tasks:
        for _, (split, *_) in iter_cohorts(directory, task):
            training = split.values[~split.is_test], split.outcome[~split.is_test], split.subjects[~split.is_test]
            fit = partial(MarkerSelector().fit, *training)
            try:
                fit()
            except OpenQuestionsError:
                fit = partial(MarkerSelector(settings={"normalise": "pqn"}).fit, *training)
            ours = np.median(timeit.repeat(fit, timer=time.process_time, repeat=REPEAT_COUNT, number=1))
            fits = fit_glmnet([split] * REPEAT_COUNT, [standardize_split(split)] * REPEAT_COUNT)["glmnet"]
            glmnet = np.median([item.seconds for item in fits])
            class_kind = "two classes" if len(np.unique(split.outcome)) == 2 else "several classes"
            rows.append((class_kind if task == "classification" else task, ours, glmnet, glmnet / ours))
    table = pd.DataFrame(rows, columns=["outcome", "ours", "glmnet", "speedup"]).set_index("outcome")
    return np.exp(np.log(table).groupby("outcome").mean())


def measure_cost(samples: int, features: int, classes: int, layers: int) -> pd.Series:
    """Return the CPU seconds and the peak of NumPy's and Python's memory for one fit to a simulated table."""
    study = simulate(samples, features, markers=30, classes=tuple(map(str, range(classes))))
    selector = MarkerSelector(layers=[str(column % layers) for column in range(features)])
    fit = partial(selector.fit, study.values, study.classes)
    seconds = timeit.timeit(fit, timer=time.process_time, number=1)
    tracemalloc.start()
    fit()
    megabytes = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return pd.Series({"seconds": seconds, "megabytes": megabytes})


if __name__ == "__main__":
    # The first fit imports libraries.
    measure_cost(**BASE_SHAPE)
    base_cost = measure_cost(**BASE_SHAPE)
    print(f"{BASE_SHAPE}: {base_cost.round(2).to_dict()}; relative cost of ten times as many")
    costs = {name: measure_cost(**BASE_SHAPE | {name: 10 * count}) / base_cost for name, count in BASE_SHAPE.items()}
    print(pd.DataFrame(costs).round(1), flush=True)
    print(compare_with_glmnet(Path(sys.argv[1]), sys.argv[2:] or ["classification", "regression", "survival"]).round(3))
