"""Upgrade the predictors from format version 1."""

from aimarkerfinder.io.migrations.common import Stored, pop_keys, rename_keys


def upgrade_classify_settings(settings: Stored) -> Stored:
    """Take the classify step's settings out of the flat `settings`."""
    return pop_keys(
        settings,
        "positive_class prevalence threshold tuning forest_trees tree_depth grid_forest_depth grid_tree_split "
        "grid_tree_leaves grid_tree_seeds kan_optimiser kan_restarts kan_steps kan_intervals kan_degree kan_reach"
        " kan_base_mean kan_base_spread kan_noise kan_roughness",
    ) | dict.fromkeys(("horizon", "kan_sparsity", "target_specificity", "target_sensitivity"), 0.0)


def upgrade_predictors(content: Stored) -> Stored:
    """Take the classes, the decision rule and the classifiers out of a model's `content`, as its `model` record."""
    decision = rename_keys(content.pop("decision"), shares="class_proportions", positive="positive_index")
    link = {"type": "categorical", "class_names": content.pop("classes"), "is_positive_guessed": False} | decision
    if predictors := content.pop("classifiers"):
        formula = rename_keys(predictors["formula"], weights="coefficients")
        terms = [rename_keys(term, markers="marker_indices", centre="center") for term in formula["terms"]]
        predictors["formula"] = formula | {"terms": terms, "standard_errors": None, "penalty": 1.0}
        predictors["kan"]["output_bias"] = [0.0]
        for name in ("forest", "tree"):
            predictors[name] = rename_keys(predictors[name], shares="leaf_values", tuned="tuned_parameters")
    return {"link": link, "predictors": predictors}
