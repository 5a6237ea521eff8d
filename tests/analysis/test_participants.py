import numpy as np
from helpers import create_dataset

from aimarkerfinder.analysis.participants import tabulate_participants
from aimarkerfinder.outcomes import SurvivalOutcome

VALUES = np.arange(32.0).reshape(8, 4)


def test_characteristics_are_given_by_class_and_site():
    values = np.where(VALUES < 2, np.nan, VALUES)
    ages = ["", 20, 30, 40, 50, 60, 70, 80]
    dataset = create_dataset(values, "aaaabbbb", "11234567", batches="xxxyxyyy", covariates={"age": ages})
    table = tabulate_participants(
        dataset,
        [(name, dataset.outcome.labels == label) for label, name in enumerate("ab")],
        {"smoker": ["0", "1", "", "1", "0", "0", "0", "1"]},
    )
    table = table.set_index(["variable", "level", "group"]).sort_index()
    counts = table["count"]
    assert counts["Samples", ""].to_dict() == {"a": 4, "b": 4, "All": 8}
    assert counts["Subjects", ""].to_dict() == {"a": 3, "b": 4, "All": 7}
    assert counts["batch", "x"].to_dict() == {"a": 3, "b": 1, "All": 4}
    assert counts["smoker", "1", "a"] == 2
    assert counts["age", "missing", "a"] == counts["smoker", "missing", "All"] == 1
    assert table.loc["age", "", "a"].tolist() == [3, 30, 25, 35]
    assert table.loc["Missing feature values (%)", "", "a"].q3 == 12.5


def test_the_time_is_described_in_each_group_and_a_constant_column_is_left_out():
    events = np.arange(8) < 3
    dataset = create_dataset(VALUES, SurvivalOutcome(np.arange(8.0), events))
    table = tabulate_participants(dataset, [("event", events)], {"type": ["plasma"] * 8})
    assert set(table.variable) == {"Samples", "time"}
    assert table[table.variable == "time"].set_index("group")["median"].to_dict() == {"event": 1, "All": 3.5}
