"""Upgrade the description from format version 1."""

from aimarkerfinder.io.migrations.common import Stored, rename_keys

CAUTION_PREFIX = "Caution: "


def create_provenance(data_kind: str) -> Stored:
    """Return the provenance of a file of version 1, which recorded only the kind of data."""
    return {
        "data_kinds": {"": data_kind},
        "zero_missing_layers": [],
        "zero_measured_layers": [],
        "logged_layers": [],
        "feature_columns": {},
        "feature_identities": {},
        "feature_labels": {},
        "role_columns": {},
        "subject_pattern": "",
        "event_value": "",
    }


def upgrade_description(content: Stored) -> Stored:
    """Upgrade a description. Version 1 marked a caution by a prefix among the decisions."""
    notes, provenance = content.pop("notes"), create_provenance(content.pop("kind"))
    log = notes | {
        "decisions": [line for line in notes["decisions"] if not line.startswith(CAUTION_PREFIX)],
        "cautions": [
            line.removeprefix(CAUTION_PREFIX) for line in notes["decisions"] if line.startswith(CAUTION_PREFIX)
        ],
        "key_decisions": [],
    }
    added = {"input_names": [], "sample_columns": {}, "provenance": provenance, "log": log}
    return rename_keys(content, samples="sample_ids") | added
