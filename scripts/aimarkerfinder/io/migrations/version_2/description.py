"""Upgrade the records of the description from format version 2."""

from aimarkerfinder.data import StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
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
    return log | {"decisions": decisions}


UPGRADES: RecordUpgrades = {
    DecisionLog: upgrade_log,
    StudyDesign: lambda stored: stored | {"run_order": None},
}
