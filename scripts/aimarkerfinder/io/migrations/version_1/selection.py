"""Upgrade the panel from format version 1."""

from aimarkerfinder.io.migrations.common import Stored, pop_keys
from aimarkerfinder.io.migrations.version_1.description import create_provenance

# Settings of version 1 that the current release lacks; `Settings.retired` keeps their values.
RETIRED_SETTINGS = "score_cut"


def upgrade_select_settings(settings: Stored) -> Stored:
    """Take the select step's settings out of the flat `settings`."""
    return pop_keys(
        settings,
        "panel_rule panel_size panels significance attention_cut rounds candidates scoring_trees "
        "least_score largest_alpha",
    ) | {"least_candidates": 1}


def upgrade_panel_parts(content: Stored) -> Stored:
    """Upgrade all of a panel but its settings. Both methods of selection have changed, so it is not repeatable."""
    candidates = [candidate | {"adjusted_p": None, "is_u_shaped": False} for candidate in content["candidates"]]
    return content | {
        "candidates": candidates,
        "held_out_correlation": None,
        "is_repeatable": False,
        "provenance": create_provenance(content["settings"]["kind"]),
    }
