"""Stored records of the training set and the fitted pipeline."""

from aimarkerfinder.analysis.membership import TrainingMembers
from aimarkerfinder.analysis.shift import TrainingDistribution
from aimarkerfinder.config.augment import AugmentSettings
from aimarkerfinder.data import Dataset, StudyDesign
from aimarkerfinder.io.storage.schema.record import Record, define_record
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.preprocessing.common_factor import CommonFactor
from aimarkerfinder.preprocessing.normalization import Normalizer
from aimarkerfinder.preprocessing.preprocessor import Preprocessor
from aimarkerfinder.preprocessing.scaling import Scaler

RECORDS: dict[type, Record] = {
    AugmentSettings: define_record(
        "seed kind normalise include least_detected pairing log fill scaling clip noise least_rows"
    ),
    Dataset: define_record("values sample_ids feature_ids outcome design feature_layers provenance"),
    StudyDesign: define_record("subjects batches covariates"),
    CategoricalOutcome: define_record("classes", tag="categorical"),
    ContinuousOutcome: define_record("values", tag="continuous"),
    SurvivalOutcome: define_record("times events", tag="survival"),
    Scaler: define_record("is_logged fill low high center scale minimum maximum"),
    Normalizer: define_record("method feature_ids median_total reference is_additive weights min_coverage"),
    CommonFactor: define_record("p_value concordant_fraction median_z residual_z"),
    Preprocessor: define_record(
        "layer data_kind feature_ids dropped_features normalizer scaler common_factor covariate_levels"
    ),
    TrainingSet: define_record("settings fingerprint dataset preprocessors size_factors included_features"),
    TrainingDistribution: define_record(
        "sample_count group_proportions group_means within_group_sds missing_rates log_level_ranges members"
    ),
    TrainingMembers: define_record("salt value_digests name_digests location_digests subject_digests"),
    FittedPipeline: define_record(
        "settings fingerprint markers panel provenance adjusted_for preprocessors model partial_dependence "
        "distribution versions"
    ),
}
