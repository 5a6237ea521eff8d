"""Stored records of the settings."""

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.config.settings import Settings
from aimarkerfinder.io.storage.schema.record import Record, define_record

RECORDS: dict[type, Record] = {
    Settings: define_record("augment train select classify validate retired"),
    ClassifySettings: define_record(
        "positive_class prevalence threshold horizon tuning forest_trees tree_depth grid_forest_depth grid_tree_split"
        " grid_tree_leaves grid_tree_seeds kan_optimiser kan_restarts kan_steps kan_intervals kan_degree kan_reach "
        "kan_base_mean kan_base_spread kan_noise kan_roughness "
        "kan_sparsity target_specificity target_sensitivity"
    ),
}
