"""The classify step."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.api.steps.cohort import CohortFiles
from aimarkerfinder.api.study import summarize_fit
from aimarkerfinder.config import DEFAULTS, STEP_BY_PARAMETER, Resources
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.readers.study import match_feature_names, read_feature_list
from aimarkerfinder.io.storage import dump_stored, load_stored
from aimarkerfinder.pipeline.augment import build_training_set
from aimarkerfinder.pipeline.classify import check_model_settings
from aimarkerfinder.pipeline.compatibility import require_same_cohort
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.pipeline.fitting import complete_pipelines, fit_pipeline
from aimarkerfinder.pipeline.text import format_formula, format_rules
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.utils.names import split_names
from aimarkerfinder.utils.progress import log_lines


def fit_panel(cohort: CohortFiles, panel_path: Path, changes: Mapping[str, Any], resources: Resources) -> Outputs:
    """Fit the predictors to the panel from the select step."""
    panel, log = load_stored(panel_path, Panel), DecisionLog()
    dataset, _ = cohort.load(panel.provenance)
    with prefix_errors(panel_path):
        if fixed := [name for name in changes if STEP_BY_PARAMETER[name] == "augment"]:
            raise InputError(f"a panel brings its own value of {mark_option(fixed[0])}. Set it in the augment step.")
        require_same_cohort(dataset.fingerprint, panel.fingerprint, "panel")
    settings = panel.settings.override(**changes)
    check_model_settings(dataset, settings, log)
    log.require_answers()
    training_set = build_training_set(dataset, settings).add_features([entry.feature for entry in panel.candidates])
    log_lines(*summarize_fit(log, training_set))
    (fitted,) = complete_pipelines([dataset], [training_set], [panel], settings, resources)
    return _report_model(fitted)


def fit_listed_features(
    cohort: CohortFiles,
    features: Path | Sequence[str],
    changes: Mapping[str, Any],
    resources: Resources,
) -> Outputs:
    """Fit the predictors to the user's own `features`: their names, or a file that lists them."""
    # The detection filter is off by default: a listed feature is used, however rare.
    settings = DEFAULTS.override(least_detected=0).override(**changes)
    dataset, _ = cohort.load()
    names = (
        read_feature_list(features) if isinstance(features, Path) else split_names(features, set(dataset.feature_ids))
    )
    with prefix_errors(cohort.table_path):
        columns = match_feature_names(list(dict.fromkeys(names)), dataset.feature_ids)
    feature_ids = [dataset.feature_ids[column] for column in columns]
    log = DecisionLog()
    result = fit_pipeline(dataset, settings, resources, listed_features=feature_ids, log=log)
    log_lines(*summarize_fit(log, result.training_set))
    return _report_model(result.get_fitted())


def _report_model(fitted: FittedPipeline) -> Outputs:
    formula = format_formula(fitted)
    log_lines(formula, *(f"Caution: {caution}" for caution in fitted.model.cautions))
    return {"out": lambda: dump_stored(fitted), "formula": lambda: formula, "rules": lambda: format_rules(fitted)}
