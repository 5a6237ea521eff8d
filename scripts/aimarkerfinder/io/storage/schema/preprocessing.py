"""Stored records of the training set."""

from aimarkerfinder.config.augment import AugmentSettings
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.dataset import DatasetView
from aimarkerfinder.io.storage.schema.record import Record, define_record
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.preprocessing.common_factor import CommonFactor, UncorrectedFactor
from aimarkerfinder.preprocessing.normalization import Normalizer
from aimarkerfinder.preprocessing.preprocessor import Preprocessor
from aimarkerfinder.preprocessing.scaling import Scaler

RECORDS: dict[type, Record] = {
    AugmentSettings: define_record(
        "seed kind normalise include least_detected pairing log fill scaling clip noise least_rows"
    ),
    Dataset: define_record("values sample_ids feature_ids outcome design feature_layers provenance absent_samples"),
    Scaler: define_record("is_logged fill low high center scale minimum maximum absent_fill"),
    Normalizer: define_record("method feature_ids median_total reference is_additive weights min_coverage"),
    CommonFactor: define_record(
        "p_value concordant_fraction median_z residual_z has_lagging_features explained_variance"
    ),
    UncorrectedFactor: define_record("factor is_additive size_factors"),
    DatasetView: define_record("dataset rows columns"),
    Preprocessor: define_record(
        "layer data_kind feature_ids dropped_features normalizer scaler common_factor covariate_levels"
    ),
    TrainingSet: define_record(
        "settings fingerprint dataset preprocessors size_factors included_features uncorrected_factors omitted"
    ),
}
