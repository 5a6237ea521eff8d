"""Stored records of the description."""

from aimarkerfinder.data import Provenance
from aimarkerfinder.io.description import Description, ReaderLog
from aimarkerfinder.io.storage.schema.record import Record, define_record

RECORDS: dict[type, Record] = {
    Description: define_record("layout input_names sample_ids headings annotations sample_columns provenance log"),
    ReaderLog: define_record("decisions cautions left_out key_decisions"),
    Provenance: define_record(
        "data_kinds logged_layers zero_missing_layers zero_measured_layers feature_columns "
        "feature_identities feature_labels role_columns subject_pattern event_value"
    ),
}
