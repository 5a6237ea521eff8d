"""What was read and found, as JSON for programs."""

import json
from dataclasses import asdict

from aimarkerfinder import __version__
from aimarkerfinder.data import Dataset
from aimarkerfinder.exceptions import render_options
from aimarkerfinder.report.cautions import list_cautions
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.preprocessing import list_measured_layers
from aimarkerfinder.report.summary import count_missing_values, list_adjustments, list_identical_samples


def format_summary_json(dataset: Dataset, data: ResultData) -> str:
    """Return the content of summary.json for the study `dataset`. With several layers, `layers` describes each."""
    training_set, panel, predictors = data.training_set, data.marker_table.panel, data.fitted.model.predictors
    sample_counts = dict(zip(dataset.layer_names, dataset.has_layer.sum(axis=0).tolist(), strict=True))
    layers = {
        preprocessor.layer: {
            "samples": sample_counts[preprocessor.layer],
            "kind": preprocessor.data_kind,
            "normalised_by": preprocessor.normalizer.method if preprocessor.normalizer else "none",
            "logged": bool(preprocessor.scaler.is_logged.any()),
        }
        for preprocessor in list_measured_layers(training_set)
    }
    content = {
        "version": __version__,
        "samples": len(dataset.sample_ids),
        "subjects": int(dataset.subject_indices.max() + 1),
        "outcome": dataset.get_outcome().kind,
        **data.wording.summarize_outcome(dataset.get_outcome()),
        "features": len(dataset.feature_ids),
        "missing_values": count_missing_values(dataset),
        "missing_covariates": {name: cells.count("") for name, cells in dataset.design.covariates.items()},
        "reading": [render_options(str(decision)) for decision in data.log.decisions],
        "decisions": [
            asdict(decision) | {"value": render_options(decision.value), "evidence": render_options(decision.evidence)}
            for decision in [*data.log.decisions, *data.model_decisions]
        ],
        "cautions": [{"topic": topic, "text": render_options(text)} for topic, text in list_cautions(data)],
        "left_out": {render_options(reason): names for reason, names in data.left_out.items()},
        "identical_samples": list_identical_samples(dataset),
        **({"layers": layers} if len(layers) > 1 else next(iter(layers.values()))),
        "adjusted_for": list_adjustments(training_set),
        "verdict": panel.verdict,
        "p_value": panel.p_value,
        "markers": panel.markers,
        "confirmed_markers": panel.confirmed_markers,
        "tuned": {"forest": predictors.forest.tuned_parameters, "tree": predictors.tree.tuned_parameters}
        if predictors
        else {},
        "settings": training_set.settings.to_dict(),
    }
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"
