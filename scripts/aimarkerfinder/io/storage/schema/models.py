"""Stored records of the predictors and their links."""

from aimarkerfinder.analysis.membership import TrainingMembers
from aimarkerfinder.analysis.partial_dependence import PartialDependence
from aimarkerfinder.analysis.reference import TrainingReference
from aimarkerfinder.analysis.shift import TrainingDistribution
from aimarkerfinder.io.migrations.version_2 import membership
from aimarkerfinder.io.storage.schema.record import Record, define_record
from aimarkerfinder.models.formula import Formula, Term
from aimarkerfinder.models.model import Model, Predictors
from aimarkerfinder.models.outcome_type import list_outcome_types
from aimarkerfinder.models.trees import Trees
from aimarkerfinder.pipeline.fitted import FittedPipeline

RECORDS: dict[type, Record] = {
    # An outcome and a link are tagged with their kind.
    **{
        record_type: define_record(keys, tag=getattr(record_type, "kind", None))
        for outcome_type in list_outcome_types()
        for record_type, keys in outcome_type.stored_keys.items()
    },
    Term: define_record("shape marker_indices center width"),
    Formula: define_record("terms coefficients penalty standard_errors"),
    Trees: define_record("roots feature threshold left right leaf_values tuned_parameters"),
    Predictors: define_record("formula kan forest tree"),
    Model: define_record("link predictors cautions"),
    PartialDependence: define_record("points scores"),
    TrainingDistribution: define_record(
        "sample_count group_proportions group_means within_group_sds missing_rates log_level_ranges members"
    ),
    TrainingMembers: define_record("salt value_digests name_digests subject_digests"),
    membership.LocatedMembers: define_record(
        "salt value_digests name_digests subject_digests location_digests", tag=membership.TAG
    ),
    TrainingReference: define_record("is_logged effects best_marker baselines comparisons"),
    FittedPipeline: define_record(
        "settings fingerprint markers panel provenance adjusted_for preprocessors model partial_dependence "
        "distribution versions reference"
    ),
}
