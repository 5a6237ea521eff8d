"""Upgrade the records of the description from format version 2."""

from aimarkerfinder.data import Provenance, StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.description import Description
from aimarkerfinder.io.migrations.common import RecordUpgrades, Stored


def upgrade_log(stored: Stored) -> Stored:
    """Turn each sentence into a decision. Version 2 repeated the first page's sentences in `key_decisions`."""
    log = dict(stored)
    key_sentences = log.pop("key_decisions")
    decisions = [
        {"topic": "study" if sentence in key_sentences else "reading", "value": sentence}
        | {"evidence": "", "setting": "", "is_certain": True}
        for sentence in log["decisions"]
    ]
    sample_reasons = [reason for reason in log["left_out"] if reason.startswith(("samples", "QC, "))]
    return log | {"decisions": decisions, "sample_reasons": sample_reasons}


def upgrade_description(stored: Stored) -> Stored:
    """Turn the annotations, which version 2 stored by feature, into columns."""
    description = dict(stored)
    annotations = description.pop("annotations")
    columns = [list(cells) for cells in zip(*annotations.values(), strict=True)]
    return description | {"feature_ids": list(annotations), "annotation_columns": columns, "qc_samples": None}


UPGRADES: RecordUpgrades = {
    Description: upgrade_description,
    Provenance: lambda stored: stored | {"sparse_layers": [], "time_unit": "", "mean_time": 0.0},
    DecisionLog: upgrade_log,
    StudyDesign: lambda stored: stored | {"run_order": None},
}
