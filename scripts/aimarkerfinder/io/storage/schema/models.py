"""Stored records of the predictors and their links."""

from aimarkerfinder.analysis.membership import TrainingMembers
from aimarkerfinder.analysis.partial_dependence import PartialDependence
from aimarkerfinder.analysis.shift import TrainingDistribution
from aimarkerfinder.io.storage.schema.record import Record, define_record
from aimarkerfinder.models.formula import Formula, Term
from aimarkerfinder.models.links import ClassLink, ContinuousLink, SurvivalLink
from aimarkerfinder.models.model import Model, Predictors
from aimarkerfinder.models.trees import Trees
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.outcomes.continuous import OutcomeTransform
from aimarkerfinder.pipeline.fitted import FittedPipeline

RECORDS: dict[type, Record] = {
    Term: define_record("shape marker_indices center width"),
    Formula: define_record("terms coefficients standard_errors penalty"),
    Trees: define_record("roots feature threshold left right leaf_values tuned_parameters"),
    Predictors: define_record("formula kan forest tree"),
    Model: define_record("link predictors"),
    ClassLink: define_record(
        "class_names class_proportions prevalence positive_index is_positive_guessed threshold", tag="categorical"
    ),
    ContinuousLink: define_record("transform interval_offsets", tag="continuous"),
    SurvivalLink: define_record("horizon baseline_hazard risk_cutoffs", tag="survival"),
    OutcomeTransform: define_record("is_logged offset center scale"),
    PartialDependence: define_record("points scores"),
    CategoricalOutcome: define_record("classes", tag="categorical"),
    ContinuousOutcome: define_record("values", tag="continuous"),
    SurvivalOutcome: define_record("times events", tag="survival"),
    TrainingDistribution: define_record(
        "sample_count group_proportions group_means within_group_sds missing_rates log_level_ranges members"
    ),
    TrainingMembers: define_record("salt value_digests name_digests location_digests subject_digests"),
    FittedPipeline: define_record(
        "settings fingerprint markers panel provenance adjusted_for preprocessors model partial_dependence "
        "distribution versions"
    ),
}
