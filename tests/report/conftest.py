import pypdf
import pytest

from aimarkerfinder.config import DEFAULT_RESOURCES, DEFAULTS
from aimarkerfinder.data import Provenance
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.description import Description
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.report.collection import collect_report_data
from aimarkerfinder.validation.cross_validation import run_shard
from aimarkerfinder.validation.merging import merge_shards

QUICK_SETTINGS = {"repeats": 1, "folds": 3, "forest_trees": 10, "scoring_trees": 10, "kan_restarts": 1, "members": 8}


@pytest.fixture(scope="session")
def create_report_data():
    def fit_and_collect(dataset, is_validated=False, is_listed=False, description=None, **changes):
        settings = DEFAULTS.override(**QUICK_SETTINGS | changes)
        result = fit_pipeline(dataset, settings, listed_features=dataset.feature_ids if is_listed else None)
        fitted, validation = result.fitted, None
        if is_validated:
            validation = merge_shards(dataset, fitted, [run_shard(dataset, fitted, settings, DEFAULT_RESOURCES)])
        return collect_report_data(result.training_set, fitted, description, validation, None)

    return fit_and_collect


@pytest.fixture(scope="session")
def describe():
    def create_description(dataset, log=None, sample_columns=None, genes=None, qc_samples=None):
        return Description(
            layout="plain",
            input_names=[],
            sample_ids=dataset.sample_ids,
            feature_ids=dataset.feature_ids,
            headings=["feature", "gene"],
            annotation_columns=[[(genes or {}).get(name, "") for name in dataset.feature_ids]],
            sample_columns=sample_columns or {},
            provenance=Provenance(),
            log=log or DecisionLog(),
            qc_samples=qc_samples,
        )

    return create_description


@pytest.fixture(scope="session")
def read_pdf_pages():
    return lambda source: [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(source).pages]
