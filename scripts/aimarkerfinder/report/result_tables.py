"""The tables of the augment, train and validate steps, as tab-separated text."""

import csv
import io
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from aimarkerfinder.io.tsv import escape_cell, format_result_tsv
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import round_significant
from aimarkerfinder.utils.random import create_rng

if TYPE_CHECKING:
    import pandas as pd

    from aimarkerfinder.analysis.embedding import Projection

DECIMAL_COUNT = 6
CHUNK_ROW_COUNT = 20_000


def format_frame(frame: "pd.DataFrame") -> str:
    """Return `frame` without its index."""
    return "".join(iter_frame_chunks(frame))


def iter_frame_chunks(frame: "pd.DataFrame", number_format: str = "") -> Iterator[str]:
    """Yield what `format_result_tsv` gives for `frame`, by column and not by cell; floats in `number_format`."""
    yield format_result_tsv(list(frame.columns), [])
    for start in range(0, len(frame), CHUNK_ROW_COUNT):
        columns, text = list[list[object]](), io.StringIO()
        for _, column in frame.iloc[start : start + CHUNK_ROW_COUNT].items():
            if column.dtype.kind == "f":
                columns.append([format(cell, number_format) if cell == cell else "" for cell in column.tolist()])
            else:
                cells = column.fillna("").tolist()
                columns.append(list(map({cell: escape_cell(cell) for cell in set(cells)}.get, cells)))
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(zip(*columns, strict=True))
        yield text.getvalue()


def format_noisy_rows(training_set: TrainingSet) -> str:
    """Return a draw of the oversampled, noisy rows on which the networks train."""
    settings, data, dataset = training_set.settings, training_set.scaled, training_set.dataset
    sampler = NoisySampler.fit(data.values, data.outcome.balance_groups, settings.augment)
    row_count = sampler.fixed_size if settings.train.network == "full" else len(sampler.balanced_rows)
    source_rows, noisy_values = sampler.draw(row_count, create_rng(settings.seed, "noisy rows"))
    outcome_columns = dataset.get_outcome().to_columns()
    rows = (
        [dataset.sample_ids[row], *(cells[row] for cells in outcome_columns.values()), *values]
        for row, values in zip(source_rows, _round_decimals(noisy_values), strict=True)
    )
    return format_result_tsv(["copy_of", *outcome_columns, *dataset.feature_ids], rows)


def format_attention(training_set: TrainingSet, autoencoder: Autoencoder) -> str:
    """Return the features that the network saw, by descending attention."""
    order = np.argsort(-autoencoder.attention, kind="stable")
    names = [training_set.dataset.feature_ids[column] for column in autoencoder.columns[order]]
    rows = zip(names, map(round_significant, autoencoder.attention[order]), strict=True)
    return format_result_tsv(["feature", "attention"], rows)


def format_embeddings(training_set: TrainingSet, projection: "Projection") -> str:
    """Return each sample's outcome and the principal components of its embedding."""
    dataset, axes = training_set.dataset, _round_decimals(projection.embedding_scores.T)
    outcome_columns = dataset.get_outcome().to_columns()
    header = ["sample", *outcome_columns, *(f"axis_{number}" for number in range(1, len(axes) + 1))]
    return format_result_tsv(header, sorted(zip(dataset.sample_ids, *outcome_columns.values(), *axes, strict=True)))


def format_variance(projection: "Projection") -> str:
    """Return the proportion of the variance on each principal axis of the table and of the embedding."""
    ratios = itertools.zip_longest(
        map(round_significant, projection.table_variance_ratios),
        map(round_significant, projection.embedding_variance_ratios),
        fillvalue="",
    )
    return format_result_tsv(["axis", "table", "embedding"], ([number, *pair] for number, pair in enumerate(ratios, 1)))


def format_losses(autoencoder: Autoencoder) -> str:
    """Return the losses of each training step."""
    losses = _round_decimals(np.column_stack(list(autoencoder.losses.values())))
    return format_result_tsv(["step", *autoencoder.losses], ([step, *values] for step, values in enumerate(losses, 1)))


def _round_decimals(values: Float64Array) -> list[list[float]]:
    return values.round(DECIMAL_COUNT).tolist()
