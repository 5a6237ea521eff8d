from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import read_tsv

from aimarkerfinder.io.cohort_table import format_cohort_table
from aimarkerfinder.io.storage import dump_stored
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival


@pytest.fixture
def write_files(cli, create_report_data):
    def split_study(study):
        """Fit to the first 40 samples. In the others, the first marker is shifted and the second often missing."""
        dataset = study.to_dataset()
        fitted = create_report_data(dataset.take_samples(np.arange(40)), is_listed=True).fitted
        new = dataset.take_samples(np.arange(40, 80))
        values = new.values * [4, 1, 1]
        values[::4, 1] = np.nan
        Path("model.json").write_bytes(content.encode() if isinstance(content := dump_stored(fitted), str) else content)
        Path("new.tsv").write_text(format_cohort_table(replace(new, values=values)))

    return split_study


@pytest.mark.parametrize(
    ("study", "metric", "phrase", "plot_title"),
    [
        (simulate(80, 3, 2), "auc", "an AUC of", "ROC curve"),
        (simulate_continuous(80, 3, 2), "r2", "an R² of", "Predicted against observed"),
        (simulate_survival(80, 3, 2), "concordance", "a concordance of", "Kaplan-Meier curves"),
    ],
)
def test_report_has_the_performance_the_shift_and_the_methods(
    cli, write_files, read_pdf_pages, study, metric, phrase, plot_title
):
    write_files(study)
    cli("predict", "model.json", "new.tsv", "--out", "out", "--performance", "performance", "--report", "report.pdf")
    first, *_ = pages = read_pdf_pages("report.pdf")
    assert f"{phrase} {read_tsv('performance').set_index('metric').value[metric]:.2f}" in first
    for expected in ("External validation", "new.tsv", "Shifted against the training cohort: 'M001'", "25% 0%"):
        assert expected in first
    assert plot_title in " ".join(pages)
    assert "nothing was refitted" in " ".join(pages)


@pytest.mark.parametrize(
    ("edit_table", "expected"),
    [
        (lambda table: table.drop(columns="class"), "nothing here says how well it did"),
        (lambda table: table[table["class"] == "case"], "An AUC needs samples of two classes"),
    ],
)
def test_report_without_two_classes_gives_no_auc(cli, write_files, read_pdf_pages, edit_table, expected):
    write_files(simulate(80, 3, 2))
    edit_table(pd.read_csv("new.tsv", sep="\t")).to_csv("new.tsv", sep="\t", index=False)
    cli("predict", "model.json", "new.tsv", "--out", "out", "--report", "report.pdf")
    text = " ".join(read_pdf_pages("report.pdf"))
    assert expected in text
    assert "an AUC of" not in text
