"""The public cohorts, as training and test rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

TASKS = ("classification", "regression", "survival", "multiomics", "external")
SAMPLE_COLUMNS = "^(class|outcome|time|event|subject|covariate:.*)$"


@dataclass(frozen=True)
class Split:
    """`samples` has the outcome and subject columns, `layers` a name per feature."""

    values: pd.DataFrame
    samples: pd.DataFrame
    is_test: np.ndarray
    layers: list[str] | None = None

    @property
    def outcome(self) -> np.ndarray:
        """The `y` of the estimators."""
        if "event" in self.samples:
            return np.rec.fromarrays([self.samples.event == 1, self.samples.time.astype(float)], names="event,time")
        return self.samples["class"].to_numpy(str) if "class" in self.samples else self.samples.outcome.to_numpy(float)

    @property
    def subjects(self) -> np.ndarray:
        """A subject per sample; its row index if the cohort names none."""
        return self.samples.subject.to_numpy(str) if "subject" in self.samples else np.arange(len(self.samples))


def iter_cohorts(directory: Path, task: str) -> Iterator[tuple[str, list[Split]]]:
    """Yield each cohort's name and its splits: the folds in `folds.tsv`, or the other cohorts of the same study."""
    directory = directory if task == "classification" else directory / task
    if task == "external":
        tables = {path.name.removesuffix(".tsv.gz"): _read_table(path) for path in sorted(directory.glob("*.tsv.gz"))}
        for name, table in tables.items():
            others = [other for other in tables if other != name and other.split("__")[0] == name.split("__")[0]]
            pairs = [pd.concat([table, tables[other]], ignore_index=True) for other in others]
            yield name, [_create_split(pair, np.arange(len(pair)) >= len(table)) for pair in pairs]
        return
    for name, rows in _read_table(directory / "folds.tsv").groupby("cohort"):
        layers = None
        if task == "multiomics":
            paths = sorted((directory / name).glob("*.tsv.gz"))
            blocks = pd.concat({path.name.removesuffix(".tsv.gz"): _read_table(path) for path in paths}, axis=1)
            layers, blocks.columns = list(blocks.columns.get_level_values(0)), blocks.columns.map(":".join)
            table = _read_table(directory / name / "samples.tsv").filter(regex=SAMPLE_COLUMNS).join(blocks)
        else:
            table = _read_table(directory / f"{name}.tsv.gz")
        folds = rows.fold[table.index].to_numpy()
        yield name, [_create_split(table, folds == fold, layers) for fold in np.unique(folds)]


def _read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", index_col="sample", dtype={"sample": str, "class": str, "subject": str})


def _create_split(table: pd.DataFrame, is_test: np.ndarray, layers: list[str] | None = None) -> Split:
    samples = table.filter(regex=SAMPLE_COLUMNS)
    values = table.drop(columns=samples.columns)
    return Split(pd.DataFrame(values.to_numpy(float), columns=values.columns), samples, is_test, layers)
