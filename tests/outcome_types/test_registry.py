import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from aimarkerfinder.models.outcome_type import get_outcome_type

# The schema lists the types when it is imported, so the further one is registered in a process of its own.
RUN_TOY_TYPE = """
import sys
from dataclasses import replace

import pandas as pd

import aimarkerfinder.outcome_types

aimarkerfinder.outcome_types.__path__.append(sys.argv[1])

import aimarkerfinder as amf
from aimarkerfinder.outcome_types.heavy_tailed import HeavyTailedOutcome
from aimarkerfinder.simulation import simulate_continuous

simulated = simulate_continuous(60, 20, 2, effect=2)
table = pd.DataFrame(simulated.values, [f"s{row}" for row in range(60)], simulated.features)
study = amf.read_study(table.assign(outcome=simulated.outcome.values), outcome_column="outcome")
# The readers are the one other part that a new type changes.
study = replace(study, dataset=replace(study.dataset, outcome=HeavyTailedOutcome(study.dataset.outcome.values)))
amf.run_analysis(study, folds=3, repeats=1, forest_trees=10, kan_steps=5).write_files(sys.argv[2])
print(amf.load_model(sys.argv[2] + "/model.json").fitted.model.link.kind)
"""


def test_an_unknown_type_is_an_error():
    with pytest.raises(ValueError, match="'ordinal' is unknown"):
        get_outcome_type("ordinal")


def test_a_type_in_one_directory_is_fitted_validated_reported_and_stored(tmp_path):
    arguments = [sys.executable, "-c", RUN_TOY_TYPE, Path(__file__).parent / "toy", tmp_path]
    assert subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout.strip() == "heavy_tailed"
    performance = pd.read_csv(tmp_path / "performance.tsv", sep="\t").set_index(["model", "metric"])
    assert performance.value["log_cosh", "r2"] > 0.6
    assert performance.value["formula", "r2"] > 0.5
    assert (tmp_path / "report.pdf").exists()
