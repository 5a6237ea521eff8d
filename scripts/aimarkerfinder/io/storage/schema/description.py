"""Stored records of the description."""

from aimarkerfinder.data import Provenance, StudyDesign
from aimarkerfinder.data.decisions import Decision, DecisionLog
from aimarkerfinder.io.description import Description, QcSamples
from aimarkerfinder.io.storage.schema.record import Record, define_record

RECORDS: dict[type, Record] = {
    Description: define_record(
        "layout input_names sample_ids feature_ids headings annotation_columns sample_columns provenance log qc_samples"
    ),
    QcSamples: define_record("sample_ids feature_ids values design"),
    DecisionLog: define_record("decisions cautions left_out sample_reasons"),
    Decision: define_record("topic value evidence setting is_certain"),
    StudyDesign: define_record("subjects batches covariates run_order"),
    Provenance: define_record(
        "data_kinds logged_layers zero_missing_layers zero_measured_layers sparse_layers feature_columns "
        "feature_identities feature_labels role_columns subject_pattern event_value time_unit mean_time"
    ),
}
