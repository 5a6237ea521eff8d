"""The data and options that the paper's method covers."""

from aimarkerfinder.config import Settings
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.preprocessing.scaled_data import ScaledData


def require_paper_scope(data: ScaledData, settings: Settings) -> None:
    """Raise `InputError` if the paper's network or rounds are asked to do what the paper does not cover."""
    if settings.train.network != "full" and settings.select.attention_cut != "drop":
        return
    is_used_by_description = {
        f"a {data.outcome.kind} outcome": not data.outcome.has_classes,
        "several layers": data.layer_indices.any(),
        f"features that are always included ({mark_option('include')})": settings.augment.include,
        f"ratios ({mark_option('normalise')})": settings.augment.normalise == "ratios",
    }
    if unsupported := [description for description, is_used in is_used_by_description.items() if is_used]:
        raise InputError(
            f"the paper's method does not cover {' or '.join(unsupported)}. Set {mark_option('preset')} to 'robust', "
            f"with its own {mark_option('network')} and {mark_option('attention_cut')}."
        )
