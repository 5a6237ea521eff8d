"""Stored records of the neural networks."""

from aimarkerfinder.config.train import TrainSettings
from aimarkerfinder.io.storage.schema.record import Record, define_record
from aimarkerfinder.models.kan import Kan
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.nn.kan_layer import KanLayer

RECORDS: dict[type, Record] = {
    TrainSettings: define_record(
        "network steps batch_size learning_rate reconstruction_weight class_weight screened_features members "
        "hidden_width subject_share weight_penalty latent_variance dropout r2_weight validation_share stop_tolerance "
        "stop_patience precision"
    ),
    Autoencoder: define_record("settings fingerprint columns attention embedding losses weights"),
    KanLayer: define_record("grid coef scale_base scale_sp"),
    Kan: define_record("layers output_bias"),
}
