"""Simulated studies as data frames, and functions that save and read them."""

import numpy as np
import pandas as pd
import pytest

from aimarkerfinder.data.decisions import OpenQuestionsError
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import read_dataset, read_new_samples


def simulate_logs(rng, sample_count, feature_count):
    """Return standard normal values in 12 correlated blocks."""
    blocks = rng.normal(size=(sample_count, 12))[:, np.arange(feature_count) % 12]
    return 0.8 * rng.normal(size=(sample_count, feature_count)) + 0.6 * blocks


def build_table(logs, classes=None, sample_ids=None, prefix="f"):
    """Return `sample`, `class` unless `classes` is False, and log-normal intensities."""
    sample_count, feature_count = logs.shape
    table = pd.DataFrame(np.exp(0.6 * logs + np.linspace(5, 12, feature_count)).round(3)).add_prefix(prefix)
    if classes is not False:
        table.insert(0, "class", np.resize(["control", "case"], sample_count) if classes is None else classes)
    table.insert(0, "sample", sample_ids or [f"s{row}" for row in range(sample_count)])
    return table


def simulate_table(sample_count=40, feature_count=30, seed=0, **arguments):
    return build_table(simulate_logs(np.random.default_rng(seed), sample_count, feature_count), **arguments)


def insert_columns(table, columns, index=1):
    return pd.concat([table.iloc[:, :index], pd.DataFrame(columns), table.iloc[:, index:]], axis=1)


def transpose_table(table, heading="feature"):
    return table.set_index("sample").T.rename_axis(heading).reset_index()


class StudyFiles:
    """Saves data frames or text in `directory`, and reads them with the product's readers."""

    def __init__(self, directory):
        self.directory = directory

    def save(self, name, content):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else content.to_csv(sep="\t", index=False))
        return path

    def read(self, tables, sheet=None, **options):
        return read_dataset(*self._save_inputs(tables, sheet, options))

    def list_questions(self, tables, sheet=None, **options):
        """Return the topic and the setting of each question that stops the reading."""
        with pytest.raises(OpenQuestionsError) as stop:
            self.read(tables, sheet, **options)
        return [(question.topic, question.setting) for question in stop.value.questions]

    def read_new(self, tables, training, feature_ids, sheet=None, options=None, **arguments):
        arguments.setdefault("class_names", getattr(training.outcome, "class_names", ()))
        return read_new_samples(
            *self._save_inputs(tables, sheet, options or {}),
            feature_ids=feature_ids,
            outcome_kind=training.outcome.kind,
            provenance=training.provenance.take_features([*feature_ids, *arguments.get("optional_feature_ids", ())]),
            **arguments,
        )

    def _save_inputs(self, tables, sheet, options):
        tables = tables if isinstance(tables, dict) else {"table.tsv": tables}
        if sheet is not None:
            options = options | {"samples": self.save("sheet.tsv", sheet)}
        return [self.save(name, table) for name, table in tables.items()], ReaderOptions(**options)
