"""The preprocessing in words, for the console, the report and the printed formula."""

from aimarkerfinder.preprocessing.common_factor import CommonFactor
from aimarkerfinder.preprocessing.normalization import Normalizer
from aimarkerfinder.preprocessing.preprocessor import Preprocessor
from aimarkerfinder.utils.formatting import format_number


def describe_size_factor(normalizer: Normalizer) -> str:
    """Return the definition of a sample's size factor, as a noun phrase."""
    profile = f"the sample's raw values of {len(normalizer.feature_ids)} features"
    comparison, mean = ("difference", "mean") if normalizer.is_additive else ("ratio", "geometric mean")
    return {
        "total": f"the sum of {profile}, divided by {format_number(normalizer.median_total)}",
        "clr": f"the geometric mean of {profile}, with a floor for zeros",
        "pqn": f"the median {comparison} between {profile} and the training profile",
        "ratios": f"the {mean} of the {comparison}s between the sample's detected markers and their training means",
    }[normalizer.method]


def describe_normalization(preprocessor: Preprocessor) -> str:
    """Return a sentence that says how the layer was normalized, and why if the outcome decided it."""
    normalizer, factor = preprocessor.normalizer, preprocessor.common_factor
    if not normalizer:
        return "The samples were not normalised."
    if normalizer.method == "ratios":
        return "The model uses only ratios among its markers, so a sample's depth or dilution doesn't matter."
    size_factor = {
        "total": "its total, relative to the median total",
        "clr": "its geometric mean (CLR)",
        "pqn": f"its median {'difference from' if normalizer.is_additive else 'ratio to'} the mean profile (PQN)",
    }[normalizer.method]
    action = f"sample was {'reduced' if normalizer.is_additive else 'divided'} by {size_factor}"
    if not factor:
        return f"Each {action}."
    return f"{explain_common_factor(factor, preprocessor.data_kind)}, so each {action}."


def explain_common_factor(factor: CommonFactor, data_kind: str) -> str:
    """Return the evidence for normalizing by `factor`, as a clause."""
    cause = "a few abundant features dominate the totals" if data_kind != "other" else "depth or dilution differs"
    p_value = "p < 0.001" if factor.p_value < 0.001 else f"p = {factor.p_value:.2g}"
    return (
        f"{factor.concordant_fraction:.0%} of the features moved with the outcome in one direction ({p_value}), as "
        f"they do when {cause}"
    )
