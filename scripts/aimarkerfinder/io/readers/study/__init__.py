"""From matrices and sheets to a `Dataset`: joins, layers, the outcome and new samples."""

from aimarkerfinder.io.readers.identities import match_feature_names
from aimarkerfinder.io.readers.new_samples import read_new_samples
from aimarkerfinder.io.readers.reader import read_dataset, read_feature_list

__all__ = ["match_feature_names", "read_dataset", "read_feature_list", "read_new_samples"]
