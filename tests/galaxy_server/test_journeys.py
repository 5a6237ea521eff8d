"""What a user does next, on a real Galaxy. Forms are submitted with the datasets that they propose."""

import re

import pytest
from histories import TEST_DATA, History

STEP_TOOLS = ("prepare", "augment", "train", "select", "classify", "validate", "report")
HELD_OUT_AUC = re.compile(r"AUC\D{1,30}(0\.9\d|1\.00)")


@pytest.fixture(scope="module")
def first_run(client):
    """A history after the main workflow, and that workflow's outputs."""
    history = History.create(client)
    sheet = history.upload_file("w4m_samples.csv")
    history.upload_file("w4m_matrix.tsv")
    return history, history.run_workflow("aimarkerfinder", {"Sample sheet": sheet, "Class column": "status"})


@pytest.mark.parametrize("tool", ["validate", "report"])
def test_step_tools_propose_the_results_of_the_workflow(first_run, tool):
    history, outputs = first_run
    proposals = history.get_proposals(tool)
    assert {name: dataset["id"] for name, dataset in proposals.items()} == {
        "cohort": outputs["Cohort table"]["id"],
        "model": outputs["Model"]["id"],
    }
    assert history.get_name(proposals["cohort"]) == "Cohort table of w4m_matrix.tsv"


def test_validation_in_parts_follows_the_workflow_and_has_a_report(first_run):
    history = first_run[0].copy()
    outputs = history.run_workflow("aimarkerfinder-parts", {"Jobs": 2})
    assert history.download_text(outputs["Performance"]) == history.download_text(first_run[1]["Performance"])
    assert HELD_OUT_AUC.search(history.download_text(outputs["Verdict"]))
    assert history.get_name(outputs["Report"]) == "Report on w4m_matrix.tsv"


def test_second_run_of_the_workflow_reads_the_same_study(first_run):
    history = first_run[0].copy()
    invocation_id = history.invoke_workflow("aimarkerfinder")
    job = history.wait_for_first_job(invocation_id)
    history.client.invocations.cancel_invocation(invocation_id)
    assert job["state"] == "ok", job["stderr"]
    assert history.download_text(job["outputs"]["cohort"]) == history.download_text(first_run[1]["Cohort table"])


def test_collection_workflow_names_layers_after_the_elements(history):
    # The later steps are those of the main workflow. `make test-workflows` runs this one to its end.
    tables = history.create_collection([TEST_DATA / "w4m_matrix.tsv", TEST_DATA / "proteins.tsv"])
    values = {"Tables": tables, "Sample sheet": history.upload_file("w4m_samples.csv"), "Class column": "status"}
    invocation_id = history.invoke_workflow("aimarkerfinder-collection", values)
    job = history.wait_for_first_job(invocation_id, "prepare_collection")
    history.client.invocations.cancel_invocation(invocation_id)
    assert job["state"] == "ok", job["stderr"]
    header, first_row, *_ = history.download_text(job["outputs"]["cohort"]).splitlines()
    assert {"w4m_matrix:β-Ala", "proteins:CRP"} <= set(header.split("\t"))
    assert first_row.startswith("S01\tcontrol\t")


def test_workflow_stops_at_a_table_that_raises_a_question(history):
    history.upload_file("spreadsheet.csv")
    invocation_id = history.invoke_workflow("aimarkerfinder")
    assert history.wait_for_first_job(invocation_id)["stderr"].startswith('Check "Class column"')
    assert history.client.invocations.wait_for_invocation(invocation_id, check=False)["state"] == "failed"
    assert [dataset["state"] for dataset in history.list_datasets()] == ["ok", "error", "error", "error"]


def test_step_tools_propose_the_right_datasets_in_a_copied_history(history):
    history.upload_file("small.tsv")
    for tool in STEP_TOOLS:
        history = history.copy()
        outputs = history.run_tool(tool, {"advanced|repeats": 1} if tool == "validate" else None)
    assert HELD_OUT_AUC.search(history.download_text(outputs["verdict"]))
    assert history.client.datasets.show_dataset(outputs["roc"]["id"])["file_size"] > 0
    tables = [dataset for dataset in history.list_datasets(visible=True)[1:] if dataset["extension"] == "tabular"]
    assert len(tables) >= 12
    for table in tables:
        column_names, header = table["metadata_column_names"], history.download_text(table).partition("\n")[0]
        assert column_names, table["name"]
        assert header.split("\t")[: len(column_names)] == column_names


def test_table_and_sheet_in_each_others_fields_are_read(history):
    matrix = history.upload_file("w4m_matrix.tsv")
    sheet = history.upload_file("w4m_samples.csv")
    assert history.get_proposals("prepare") == {"table": sheet}
    outputs = history.run_tool("prepare", {"samples": matrix, "class_column": "status"})
    assert "\nS01\tcontrol\t" in history.download_text(outputs["cohort"])


@pytest.mark.parametrize(
    ("table", "sheet", "label"),
    [
        ("w4m_matrix.tsv", None, "Sample sheet"),
        ("w4m_samples.csv", None, "Table"),
        ("w4m_samples.csv", "w4m_samples.csv", "Table"),
    ],
)
def test_error_leads_with_the_field_that_must_change(history, table, sheet, label):
    values = {"source|table": history.upload_file(table), "samples": sheet and history.upload_file(sheet)}
    (job,) = history.submit_form("run", values)
    assert job["stderr"].startswith(f'Check "{label}"')


@pytest.mark.parametrize(
    ("file_name", "extension"),
    [
        ("small.parquet", "parquet"),
        ("small.h5ad", "h5ad"),
        ("small_json.biom", "biom1"),
        ("small.biom", "biom2"),
        ("small.qza", "qza"),
    ],
)
def test_uploaded_container_is_proposed_and_read(history, file_name, extension):
    has_classes = extension in ("parquet", "h5ad")
    values = {} if has_classes else {"samples": history.upload_file("w4m_samples.csv"), "class_column": "status"}
    table = history.upload_file(file_name)
    assert history.client.datasets.show_dataset(table["id"])["extension"] == extension
    assert history.get_proposals("prepare") == {"table": table}
    cohort = history.download_text(history.run_tool("prepare", values)["cohort"])
    assert re.search(r"\nS01\tcontrol\t(day 1\t)?7637(\.0)?\t", cohort)


def test_predict_joins_a_collection_of_one_sample_files(history, tmp_path):
    header, *rows = (line.split("\t") for line in (TEST_DATA / "small_new_samples.tsv").read_text().splitlines())
    paths = [tmp_path / f"{row[0]}.tsv" for row in rows]
    for path, row in zip(paths, rows, strict=True):
        lines = [("feature", "value"), *zip(header[2:], row[2:], strict=True)]
        path.write_text("".join(f"{name}\t{value}\n" for name, value in lines))
    (sheet := tmp_path / "sheet.tsv").write_text("".join(f"{row[0]}\t{row[1]}\n" for row in [header, *rows]))
    values = {"table": history.create_collection(paths), "samples": history.upload_file(sheet)}
    history.upload_file("small_model.json")
    outputs = history.run_tool("predict", values)
    predictions = history.download_text(outputs["predictions"]).splitlines()
    assert [line.partition("\t")[0] for line in predictions[1:]] == [row[0] for row in rows]
    assert history.download_text(outputs["performance"]).count("\nformula\tauc\t") == 1
    assert history.get_name(outputs["predictions"]) == "Predictions for S31.tsv and 5 more files"


def test_single_tool_maps_over_a_collection(history):
    collection = history.create_collection([TEST_DATA / "noise.tsv", TEST_DATA / "small.tsv"])
    offered = history.get_data_fields("run")["source|table"]["options"]["hdca"]
    assert [option["id"] for option in offered] == [collection["id"]]
    values = {"source|table": {"batch": True, "values": [collection]}, "validation|condition": "no"}
    noise, small = (job["outputs"] for job in history.submit_form("run", values))
    assert history.download_text(noise["markers"]).splitlines()[1].split("\t")[2] == "no"
    markers = history.download_text(small["markers"])
    assert "\tβ-Ala\tyes\t" in markers
    assert "\tfrequency\t" not in markers
    assert history.get_name(small["pdf"]) == "Report on small.tsv"


@pytest.mark.slow
def test_single_tool_validates_the_published_method_on_a_cpu(history):
    history.upload_file("small.tsv")
    values = {"outcome|options|preset": "published", "validation|condition": "yes", "validation|folds": 3}
    outputs = history.run_tool("run", values | {"validation|baselines": "none", "modelling|device": "cpu"})
    assert '"network":"full"' in history.download_text(outputs["model"]).replace(" ", "")
    assert "\tfrequency\t" in history.download_text(outputs["markers"])
