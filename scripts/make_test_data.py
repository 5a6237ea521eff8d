"""Write test-data/: the example, small cohorts in several layouts, and each step's files for the wrappers' tests."""

import zipfile
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

import anndata
import biom
import h5py
import numpy as np
import pandas as pd
import xlsxwriter

from aimarkerfinder.cli import main
from aimarkerfinder.data import Dataset
from aimarkerfinder.io.cohort_table import format_cohort_table
from aimarkerfinder.io.tsv import format_tsv
from aimarkerfinder.simulation import Study, simulate, simulate_continuous, simulate_survival

OUTPUT_DIRECTORY = Path(__file__).resolve().parent.parent / "test-data"
# Names that a shell or a template could misread.
MARKER_NAMES = ("5'-AMP $x", "β-Ala")
SMALL_SAMPLE_COUNT = 30
COUNT_FILE_COUNT = 12
ARTIFACT_UUID = "5f0c8c1e-7a3b-4d52-9e61-2b8d4a7c9f10"


def write_text(name: str, text: str) -> None:
    """Write test-data/`name`."""
    path = OUTPUT_DIRECTORY / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")


def run_command(*arguments: str) -> None:
    """Run aimarkerfinder. An argument with a dot is a file in test-data/."""
    if main([str(OUTPUT_DIRECTORY / argument) if "." in argument else argument for argument in arguments]):
        raise SystemExit(f"aimarkerfinder {' '.join(arguments)} failed")


def rename_markers(study: Study) -> Dataset:
    """Return the study's dataset with `MARKER_NAMES` for its two planted markers."""
    names = dict(zip(study.planted, MARKER_NAMES, strict=True))
    dataset = study.to_dataset()
    return replace(dataset, feature_ids=[names.get(column, name) for column, name in enumerate(dataset.feature_ids)])


def write_split(stem: str, dataset: Dataset, training_count: int) -> None:
    """Write the first `training_count` samples as a cohort, and the rest as new samples."""
    training_rows, new_rows = np.split(np.arange(len(dataset.sample_ids)), [training_count])
    write_text(f"{stem}.tsv", format_cohort_table(dataset.take_samples(training_rows)))
    write_text(f"{stem}_new_samples.tsv", format_cohort_table(dataset.take_samples(new_rows)))


def write_spreadsheet_export(dataset: Dataset, classes: list[str]) -> None:
    """Write a table with semicolons, decimal commas, QC samples and a third class."""
    statuses = [*classes, "QC", "QC", "other", "other", "other", "other"]
    rows = (
        [sample, status, f"P{row // 2}", "AB"[row % 3 == 0], *values]
        for row, (sample, status, values) in enumerate(zip(dataset.sample_ids, statuses, dataset.values, strict=True))
    )
    text = format_tsv(["ID", "Patient's status", "Animal", "Diet", *dataset.feature_ids], rows)
    write_text("spreadsheet.csv", text.replace(".", ",").replace("\t", ";"))


def write_samples_in_columns(dataset: Dataset, classes: list[str]) -> None:
    """Write Workflow4Metabolomics' three tables, a workbook, and a second omics layer with one marker."""
    samples, features = dataset.sample_ids, dataset.feature_ids
    feature_rows = [[name, *values] for name, values in zip(features, dataset.values.T.tolist(), strict=True)]
    write_text("w4m_matrix.tsv", format_tsv(["dataMatrix", *samples], feature_rows))
    sheet_rows = [
        [sample, label, f"day {row // 15 + 1}", 40 + row * 7 % 11, "fm"[row % 3 == 1]]
        for row, (sample, label) in enumerate(zip(samples, classes, strict=True))
    ]
    sheet = format_tsv(["sampleMetadata", "status", "batch", "age", "sex"], sheet_rows[::-1])
    write_text("w4m_samples.csv", sheet.replace("\t", ","))
    annotation_rows = ([name, 100.5 + row] for row, name in enumerate(features))
    write_text("w4m_variables.tsv", format_tsv(["variableMetadata", "mz"], annotation_rows))
    with xlsxwriter.Workbook(OUTPUT_DIRECTORY / "small.xlsx") as workbook:
        workbook.set_properties({"created": datetime(2000, 1, 1)})
        worksheet = workbook.add_worksheet()
        for row, cells in enumerate([["Name", *samples], ["Group", *classes], *feature_rows]):
            worksheet.write_row(row, 0, cells)

    proteins = simulate(samples=len(samples), features=12, markers=1, shift=4, seed=4)
    protein_rows = (
        ["CRP" if column in proteins.planted else f"P{column + 1:03}", *values]
        for column, values in enumerate(proteins.values.T.tolist())
    )
    write_text("proteins.tsv", format_tsv(["protein", *samples], protein_rows))


def write_containers(dataset: Dataset, classes: list[str]) -> None:
    """Write the rounded values as Parquet and AnnData with their classes, and as BIOM and a QIIME 2 artifact."""
    frame = pd.DataFrame(dataset.values.round(), index=dataset.sample_ids, columns=dataset.feature_ids)
    sheet = pd.DataFrame({"class": classes}, index=frame.index)
    sheet.join(frame).rename_axis("sample").reset_index().to_parquet(OUTPUT_DIRECTORY / "small.parquet", index=False)
    anndata.AnnData(frame, obs=sheet).write_h5ad(OUTPUT_DIRECTORY / "small.h5ad")
    table, creation_date = biom.Table(frame.to_numpy().T, dataset.feature_ids, dataset.sample_ids), datetime(2000, 1, 1)
    write_text("small_json.biom", table.to_json("make_test_data", creation_date=creation_date))
    with h5py.File(OUTPUT_DIRECTORY / "small.biom", "w") as file:
        table.to_hdf5(file, "make_test_data", creation_date=creation_date)
    members: dict[str, str | bytes] = {
        "VERSION": "QIIME 2\narchive: 5\nframework: 2024.10.1\n",
        "metadata.yaml": f"uuid: {ARTIFACT_UUID}\ntype: FeatureTable[Frequency]\nformat: BIOMV210DirFmt\n",
        "data/feature-table.biom": (OUTPUT_DIRECTORY / "small.biom").read_bytes(),
    }
    with zipfile.ZipFile(OUTPUT_DIRECTORY / "small.qza", "w") as archive:
        for name, content in members.items():
            # A ZipInfo has a fixed date, so the file is reproducible.
            archive.writestr(zipfile.ZipInfo(f"{ARTIFACT_UUID}/{name}"), content, zipfile.ZIP_DEFLATED)


def write_clinic_sheet(sample_ids: list[str]) -> None:
    """Write a survival sheet that needs options: dates that fit both orders, a code for a missing age, a run order."""
    rows = []
    for index, sample in enumerate(sample_ids):
        start = date(2020, 1 + index % 12, 2)
        end = start.replace(year=2021) + timedelta(days=1 + index % 9)
        age = -999 if index == 0 else 40 + index * 7 % 11
        rows.append([sample, f"{start:%d/%m/%Y}", f"{end:%d/%m/%Y}", int(index % 3 > 0), age, 1 + index * 7 % 30])
    write_text("clinic.tsv", format_tsv(["sample", "Enrolled", "Last seen", "Died", "age", "Slot"], rows))


def write_count_files() -> None:
    """Write a featureCounts file per sample, as Galaxy's tool does, and their sheet. GENE1 is a marker."""
    generator = np.random.default_rng(5)
    genes = [f"GENE{number}" for number in range(1, 61)]
    base_means = generator.uniform(200, 2000, len(genes))
    sheet_rows = [[f"S{index + 1:02}", ("control", "case")[index % 2]] for index in range(COUNT_FILE_COUNT)]
    for sample, label in sheet_rows:
        means = base_means * generator.uniform(0.5, 2) * generator.lognormal(0, 0.2, len(genes))
        means[0] *= 8 if label == "case" else 1
        rows = zip(genes, generator.poisson(means).tolist(), strict=True)
        write_text(f"counts/{sample}.tabular", format_tsv(["Geneid", "RNA STAR: mapped.bam"], rows))
    write_text("counts/samples.tsv", format_tsv(["sample", "class"], sheet_rows))


def write_step_files() -> None:
    """Run the steps on small.tsv, with settings that keep their files small."""
    run_command("augment", "small.tsv", "--out", "small_training.safetensors")
    run_command("train", "small_training.safetensors", "--members", "16", "--out", "small_autoencoder.safetensors")
    run_command("select", "small_training.safetensors", "small_autoencoder.safetensors", "--out", "small_panel.json")
    run_command(
        "classify", "small.tsv", "--panel", "small_panel.json", "--forest-trees", "20", "--out", "small_model.json"
    )
    validate = ("validate", "small.tsv", "small_model.json", "--folds", "3", "--repeats", "1", "--baselines", "none")
    run_command(*validate, "--out", "small_validation.json")
    for part in (1, 2):
        run_command(*validate, "--part", f"{part}/2", "--out", f"small_part_{part}.json")


def write_test_data() -> None:
    """Write every file of test-data/."""
    example = simulate(samples=40, seed=1)
    write_split("example", example.to_dataset(), 32)
    write_text("example_planted.txt", "".join(example.features[column] + "\n" for column in example.planted))

    study = simulate(samples=36, features=20, markers=2, shift=3, seed=2)
    dataset, classes = rename_markers(study), study.classes[:SMALL_SAMPLE_COUNT]
    write_split("small", dataset, SMALL_SAMPLE_COUNT)
    new_samples = dataset.take_samples(np.arange(SMALL_SAMPLE_COUNT, len(dataset.sample_ids)))
    reused_names = dataset.sample_ids[: len(new_samples.sample_ids)]
    write_text("small_reused_names.tsv", format_cohort_table(replace(new_samples, sample_ids=reused_names)))
    write_text("small_features.txt", "β-Ala\n")
    write_spreadsheet_export(dataset, classes)
    training_dataset = dataset.take_samples(np.arange(SMALL_SAMPLE_COUNT))
    write_samples_in_columns(training_dataset, classes)
    write_containers(training_dataset, classes)
    write_clinic_sheet(list(training_dataset.sample_ids))
    write_step_files()

    write_text("noise.tsv", format_cohort_table(simulate(samples=20, features=30, markers=0, seed=3).to_dataset()))
    for name, simulate_study in (("continuous", simulate_continuous), ("survival", simulate_survival)):
        write_split(name, rename_markers(simulate_study(samples=90, features=12, markers=2, effect=1.5)), 60)
        # Headings that the readers find only if they are told.
        header, rows = (OUTPUT_DIRECTORY / f"{name}_new_samples.tsv").read_text(encoding="utf-8").split("\n", 1)
        header = header.replace("\toutcome\t", "\tY\t").replace("\ttime\tevent\t", "\tT\tE\t")
        write_text(f"{name}_new_samples.tsv", f"{header}\n{rows}")
        fit = ("classify", f"{name}.tsv", "--features", *MARKER_NAMES, "--forest-trees", "10")
        run_command(*fit, "--out", f"{name}_model.json")
    write_count_files()


if __name__ == "__main__":
    write_test_data()
