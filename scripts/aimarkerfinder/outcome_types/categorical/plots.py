"""The ROC curve and the confusion matrix."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.labels import shorten_name
from aimarkerfinder.report.plots.canvas import (
    FIGURE_WIDTH,
    Margins,
    create_canvas,
    create_legend_entry,
    estimate_text_width,
    get_style,
)
from aimarkerfinder.report.plots.performance import (
    MAIN_PLOT_HEIGHT,
    draw_calibration,
    draw_diagonal,
    write_metrics,
)

MAX_ANNOTATED_CLASSES = 12


def draw_roc_and_calibration(evaluation: Evaluation, class_names: list[str]) -> Figure:
    """Draw the ROC and calibration curves. `class_names` are in the order of their styles."""
    diagnostics, is_binary = evaluation.diagnostics, len(class_names) == 2
    styles = {name: get_style(index) for index, name in enumerate(class_names)}
    legend = [] if is_binary else [create_legend_entry(name, **style) for name, style in styles.items()]
    figure, (roc_axes, calibration_axes) = create_canvas(MAIN_PLOT_HEIGHT, 2, 2, legend=legend)
    for name, rows in diagnostics["roc"].groupby("class"):
        roc_axes.plot(rows.false_positive_rate, rows.true_positive_rate, color=styles[name]["color"])
    roc_axes.set(title="ROC curve", xlabel="1 − specificity", ylabel="Sensitivity")
    draw_diagonal(roc_axes)
    write_metrics(roc_axes, evaluation, {"auc": "AUC" if is_binary else "Mean AUC"})
    for name, rows in diagnostics["calibration"].groupby("class"):
        draw_calibration(calibration_axes, rows, styles[name], has_intervals=is_binary)
    calibration_axes.set(title="Calibration", xlabel="Predicted probability", ylabel="Observed proportion")
    draw_diagonal(calibration_axes)
    write_metrics(calibration_axes, evaluation, {"calibration_slope": "Slope", "calibration_intercept": "Intercept"})
    return figure


def draw_confusion(evaluation: Evaluation, class_names: list[str]) -> Figure:
    """Draw the confusion matrix, with a row for each of `class_names` that has samples."""
    rows = evaluation.source.confusion[evaluation.source.confusion.model == evaluation.model_name]
    true_names = [name for name in class_names if name in set(rows["class"])]
    counts, proportions = (
        rows.pivot(index="class", columns="predicted", values=column).loc[true_names, class_names].to_numpy()
        for column in ("samples", "share")
    )
    labels = {name: shorten_name(name, 24) for name in class_names}
    label_width = estimate_text_width(labels.values())
    is_crowded = label_width * (len(class_names) + 1) > FIGURE_WIDTH - 1
    margins = Margins(left=label_width + 0.4, top=0.25, bottom=0.2 + (0.65 * label_width if is_crowded else 0.05))
    figure, (axes,) = create_canvas(min(0.36 * len(true_names), 6), margins=margins)
    axes.imshow(proportions, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    for (row, column), proportion in np.ndenumerate(proportions) if len(class_names) <= MAX_ANNOTATED_CLASSES else ():
        text = f"{round(counts[row, column], 1):g}\n{proportion:.0%}"
        axes.text(column, row, text, ha="center", va="center", color="white" if proportion > 0.6 else "black")
    tick_style: dict[str, Any] = {"rotation": 35, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(len(class_names)), labels.values(), **tick_style)
    axes.set_yticks(range(len(true_names)), [labels[name] for name in true_names])
    axes.set(title="Predicted class", ylabel="True class")
    return figure
