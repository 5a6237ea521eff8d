"""Settings of the train step."""

from dataclasses import dataclass
from typing import Literal

from aimarkerfinder.config.base import StepSettings, define_number, define_setting


@dataclass(frozen=True, kw_only=True)
class TrainSettings(StepSettings):
    """Settings of autoencoder training."""

    network: Literal["ensemble", "full"] = define_setting(
        "ensemble", "Many small autoencoders, or the paper's one with full layers."
    )
    steps: int = define_number(20, 1, 100_000, "Training steps; for the full network, the maximum number of epochs.")
    batch_size: int = define_number(128, 2, 100_000, "Maximum number of rows in a step.")
    learning_rate: float = define_number(0.1, 0.00001, 1, "Adam's learning rate.")
    reconstruction_weight: float = define_number(3.0, 0, 100, "Weight of the squared reconstruction error.")
    class_weight: float = define_number(1.0, 0, 100, "Weight of the loss on the outcome.")
    screened_features: int = define_number(
        300,
        100,
        100_000,
        "Of a wider table, the network sees this many: those that are most associated with the outcome.",
    )
    members: int = define_number(32, 1, 1024, "Ensemble: autoencoders, trained side by side.")
    hidden_width: int = define_number(2, 1, 64, "Ensemble: hidden units of each autoencoder.")
    subject_share: float = define_number(0.5, 0.1, 1, "Ensemble: proportion of the subjects that each one sees.")
    weight_penalty: float = define_number(0.03, 0, 10, "Ensemble: penalty on the squared weights.")
    latent_variance: float = define_number(0.99, 0.1, 1, "Full: proportion of the variance that sets the latent size.")
    dropout: float = define_number(0.2, 0, 0.9, "Full: proportion of the hidden units that are dropped.")
    r2_weight: float = define_number(0.1, 0, 100, "Full: weight of 1 - R² in the loss.")
    validation_share: float = define_number(
        0.3, 0.05, 0.9, "Full: proportion of the noisy rows that is held out to choose the weights."
    )
    stop_tolerance: float = define_number(
        0.005, 0, 1, "Full: training stops once the range of the validation loss is less than this."
    )
    stop_patience: int = define_number(100, 2, 100_000, "Full: epochs over which that range is taken.")
    precision: Literal["auto", "single"] = define_setting(
        "auto", "Full: auto computes in bfloat16 where the hardware has it."
    )
