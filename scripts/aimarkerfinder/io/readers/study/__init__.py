"""From matrices and sheets to a `Dataset`: joins, layers, the outcome and new samples."""

from aimarkerfinder.io.readers.study.identities import match_feature_names
from aimarkerfinder.io.readers.study.new_samples import read_new_samples
from aimarkerfinder.io.readers.study.training import read_dataset, read_feature_list

__all__ = ["match_feature_names", "read_dataset", "read_feature_list", "read_new_samples"]
