"""Stored records of the validation."""

from aimarkerfinder.config.validate import ValidateSettings
from aimarkerfinder.io.storage.schema.record import Record, define_record
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.validation.results import Fold, FoldPrediction, Validation, ValidationShard

RECORDS: dict[type, Record] = {
    ValidateSettings: define_record("hold_out folds repeats baselines permutations target_precision"),
    Prediction: define_record("values labels intervals survival_probabilities cutoffs"),
    FoldPrediction: define_record("prediction feature_count"),
    Fold: define_record("repeat rows markers models curves permutation_prediction cautions"),
    ValidationShard: define_record("settings fingerprint markers number shard_count folds"),
    Validation: define_record(
        "settings fingerprint markers sample_ids outcome subjects has_covariates fold_batches folds permuted_scores"
    ),
}
