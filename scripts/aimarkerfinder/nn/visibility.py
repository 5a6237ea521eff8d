"""Hide a GPU that a job won't use. This module doesn't import torch."""

import os

from aimarkerfinder.config import Resources, Settings


def hide_unused_gpu(settings: Settings, resources: Resources) -> None:
    """Clear `CUDA_VISIBLE_DEVICES` for this process, unless a step with these `settings` would train on a GPU.

    Beside a visible GPU, workers can't be forked: see `parallel_map`. Call this before anything is trained.
    """
    gains_from_gpu = settings.train.network == "full" or settings.classify.kan_optimiser == "lbfgs"
    if resources.device == "cpu" or (resources.device == "auto" and not gains_from_gpu):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
