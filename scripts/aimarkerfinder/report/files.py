"""The names of the report's files. This module imports no plotting library."""

# Galaxy's wrappers copy `by_class` and `roc`, so every outcome type draws its counterparts under those names.
PLOT_NAMES = (
    "volcano",
    "layer_correlations",
    "run_order",
    "scores",
    "by_class",
    "heatmap",
    "roc",
    "confusion",
    "decision_curve",
    "panel_size",
    "frequencies",
    "kan_curves",
    "kan_network",
    "tree",
    "pca",
    "embedding",
    "training_loss",
)
REPORT_FILES = (
    *("report.pdf", "report.html", "results.xlsx", "verdict.txt"),
    *(f"overview/{name}.tsv" for name in ("verdict", "markers", "formula")),
    *(f"figures/{name}.{suffix}" for name in PLOT_NAMES for suffix in ("png", "svg")),
)
