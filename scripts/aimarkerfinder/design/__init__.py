"""Infer a study's subjects, batches and run order from its sample columns, sample names and profiles."""

from aimarkerfinder.design.inference import InferredDesign, infer_design

__all__ = ["InferredDesign", "infer_design"]
