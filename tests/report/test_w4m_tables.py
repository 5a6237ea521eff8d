import io

import numpy as np
import pandas as pd
import pytest
from helpers import create_dataset, create_training_set

from aimarkerfinder.report.w4m_tables import format_data_matrix, format_variable_metadata
from aimarkerfinder.selection.panel import create_listed_panel


@pytest.mark.parametrize("method", ["none", "total", "pqn"])
def test_files_keep_exact_names_and_raw_values_without_included_covariates(method):
    values = np.random.default_rng(0).lognormal(5, 1, (8, 3)).round(2)
    dataset = create_dataset(values, "ab" * 4, feature_ids=["=A1", "b", "c"], covariates={"age": range(40, 48)})
    training_set = create_training_set(dataset, normalise=method, include=("age",))
    panel = create_listed_panel(training_set.settings, "", ["age", "=A1"])
    matrix, metadata = (
        pd.read_csv(io.StringIO(format_table(training_set, panel, None)), sep="\t", index_col=0)
        for format_table in (format_data_matrix, format_variable_metadata)
    )
    assert list(matrix.index) == ["=A1"]
    assert matrix.loc["=A1", dataset.sample_ids].tolist() == pytest.approx(values[:, 0])
    assert metadata.aimarkerfinder_selected.to_dict() == {"=A1": "yes", "b": "no", "c": "no"}
