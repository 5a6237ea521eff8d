"""Stored records of the panel."""

from aimarkerfinder.config.select import SelectSettings
from aimarkerfinder.io.storage.schema.record import Record, define_record
from aimarkerfinder.selection.panel import Candidate, Panel

RECORDS: dict[type, Record] = {
    SelectSettings: define_record(
        "panel_rule panel_size panels significance attention_cut rounds candidates scoring_trees "
        "least_candidates least_score largest_alpha"
    ),
    Candidate: define_record("feature score attention importance panel round adjusted_p is_u_shaped"),
    Panel: define_record(
        "settings fingerprint verdict p_value candidates held_out_correlation is_denoised is_repeatable provenance"
    ),
}
