"""Survival outcomes as the GDC, Xena, cBioPortal and clinics write them."""

import numpy as np
import pandas as pd
import pytest
from study_tables import insert_columns, simulate_table

from aimarkerfinder.data.decisions import OpenQuestionsError
from aimarkerfinder.exceptions import InputError

TABLE = simulate_table(40, 30, classes=False)
DAYS = np.random.default_rng(0).integers(20, 3000, 40)
EVENTS = np.arange(40) % 3 == 0
EXPECTED = {"time": DAYS.tolist(), "event": EVENTS.astype(int).tolist()}
STARTS = pd.Timestamp("2009-05-17") + pd.to_timedelta(np.arange(40) * 31, "D")
ENDS = STARTS + pd.to_timedelta(DAYS, "D")
PATIENTS = np.array([f"TCGA-B6-A{row:03X}" for row in range(40)])


def build_sheet(columns):
    return TABLE[["sample"]].assign(**columns)


def read_outcome(files, columns, **options):
    return files.read(TABLE, build_sheet(columns), **options)[0].outcome.to_columns()


@pytest.mark.parametrize(
    ("time", "event", "coding"),
    [
        ("time", "status", ("1", "0")),
        ("time", "status", ("Dead", "Alive")),
        ("time", "event", ("yes", "No")),
        ("OS.time", "OS", ("1.0", "0.0")),
        ("PFI.time", "PFI", ("1", "0")),
        ("futime", "fustat", ("TRUE", "FALSE")),
        ("DFS_MONTHS", "DFS_STATUS", ("1:Recurred/Progressed", "0:DiseaseFree")),
        ("DSS_MONTHS", "DSS_STATUS", ("1:DEAD WITH TUMOR", "0:ALIVE OR DEAD TUMOR FREE")),
        ("Overall Survival (Months)", "Overall Survival Status", ("1:DECEASED", "0:LIVING")),
        ("Follow-up [days]", "Relapse", ("Y", "N")),
        ("duration", "outcome", ("event", "censored")),
        ("survival_time", "Status (1 = alive, 2 = dead)", ("2", "1")),
        ("days", "status [1: censored]", ("0", "1")),
        ("days", "Death (0=yes)", ("0", "1")),
        ("days", "Death (0/1)", ("1", "0")),
    ],
)
def test_a_coding_that_names_the_event_is_read(files, time, event, coding):
    dataset, _ = files.read(insert_columns(TABLE, {time: DAYS, event: np.where(EVENTS, *coding)}))
    assert (dataset.outcome.to_columns(), dataset.feature_ids) == (EXPECTED, list(TABLE.columns[1:]))


@pytest.mark.parametrize(
    ("heading", "coding"),
    [
        ("status", ("2", "1")),
        ("status", ("0", "1")),
        ("status", ("DOD", "alive")),
        ("censored", ("0", "1")),
        ("alive", ("no", "yes")),
        ("Survival", ("No", "Yes")),
        ("relapse_free", ("0", "1")),
        ("Event-free", ("FALSE", "TRUE")),
        ("No recurrence", ("0", "1")),
        ("vital status", ("0", "1")),
        ("DFS", ("no", "yes")),
        ("Death (0 dead, 1 living)", ("0", "1")),
        ("status.0.dead.", ("0", "1")),
        ("Freedom from recurrence", ("No", "Yes")),
    ],
)
def test_any_other_coding_is_a_question(files, heading, coding):
    columns, options = (
        {"days": DAYS, heading: np.where(EVENTS, *coding)},
        {"time_column": "days", "event_column": heading},
    )
    assert files.list_questions(TABLE, build_sheet(columns), **options) == [("event", "event_value")]
    assert read_outcome(files, columns, event_value=coding[0], **options) == EXPECTED


def test_a_numbered_status_beside_a_duration_may_be_the_class(files):
    columns = {"duration": DAYS, "status": EVENTS.astype(int)}
    with pytest.raises(OpenQuestionsError, match=r"event_value to '0' or to '1'.*class_column to 'status'"):
        read_outcome(files, columns)
    assert read_outcome(files, columns, event_value="1") == EXPECTED
    assert list(read_outcome(files, columns, class_column="status")) == ["class"]


def test_a_column_that_marks_only_the_events_is_a_question(files):
    columns = {"days": DAYS, "death": np.where(EVENTS, "1", "")}
    assert files.list_questions(TABLE, build_sheet(columns)) == [("event", "event_value")]
    assert read_outcome(files, columns, event_value="1") == EXPECTED


@pytest.mark.parametrize(
    "headings",
    [
        ("demographic.vital_status", "demographic.days_to_death", "diagnoses.days_to_last_follow_up"),
        ("vital_status.demographic", "days_to_death.demographic", "days_to_last_follow_up.diagnoses"),
        ("vital_status", "death_days_to", "last_contact_days_to"),
        ("Status", "Days to death", "Days to last followup"),
    ],
)
@pytest.mark.parametrize("named_index", [None, 1, 2])
def test_the_times_of_death_and_of_the_last_follow_up_are_combined(files, headings, named_index):
    outdated = np.where(np.arange(40) % 2, "'--", DAYS // 3)
    cells = np.where(EVENTS, "Dead", "Alive"), np.where(EVENTS, DAYS, "'--"), np.where(EVENTS, outdated, DAYS)
    sheet = build_sheet(dict(zip(headings, cells, strict=True)) | {"days_to_birth": -20000 - DAYS})
    sheet = pd.concat([sheet.assign(treatment_type=name) for name in ("Radiation", "Pharmaceutical")])
    dataset, _ = files.read(TABLE, sheet, time_column=named_index and headings[named_index])
    assert dataset.outcome.to_columns() == EXPECTED


@pytest.mark.parametrize("is_missing", [EVENTS, ~EVENTS, ~EVENTS & (np.arange(40) > 12)])
def test_missing_times_that_depend_on_the_status_stop_the_job(files, is_missing):
    sheet = build_sheet({"t": np.where(is_missing, "", DAYS), "event": EVENTS})
    assert files.list_questions(TABLE, sheet, time_column="t") == [("missing times", "time_column")]


def test_a_few_missing_times_are_left_out_and_counted(files):
    _, description = files.read(TABLE, build_sheet({"time": ["NA", "", "", *DAYS[3:]], "event": EVENTS}))
    assert description.log.left_out_samples == {"samples without an outcome": ["s0", "s1", "s2"]}


@pytest.mark.parametrize(("mark", "decimal"), [(".", "comma"), (",", "point"), (" ", None), ("'", None)])
def test_a_thousands_mark_is_read_or_is_a_question(files, mark, decimal):
    columns = {"time": [f"{day:,}".replace(",", mark) for day in DAYS], "event": EVENTS}
    if decimal:
        assert ("decimal mark", "decimal") in files.list_questions(TABLE, build_sheet(columns))
    assert read_outcome(files, columns, decimal=decimal) == EXPECTED


def test_decimal_commas_elsewhere_in_the_sheet_settle_a_thousands_point(files):
    times = [f"{day + 1000:,}".replace(",", ".") for day in DAYS]
    columns = {"time": times, "event": EVENTS, "bmi": [f"{20 + row // 4},{row % 9 + 1}" for row in range(40)]}
    assert read_outcome(files, columns)["time"] == (DAYS + 1000).tolist()


@pytest.mark.parametrize(
    "date_format", ["%d.%m.%Y", "%m/%d/%y", "%Y%m%d", "%Y-%m-%d 00:00:00", "%d-%b-%Y", "%d%b%Y", "%B %d, %Y", "serial"]
)
def test_the_time_is_the_difference_of_two_dates(files, date_format):
    starts, ends = (
        (dates - pd.Timestamp("1899-12-30")).days if date_format == "serial" else dates.strftime(date_format)
        for dates in (STARTS, ENDS)
    )
    columns = {"surgery": starts, "end": ends, "death": EVENTS}
    assert read_outcome(files, columns, start_column="surgery", time_column="end") == EXPECTED
    if date_format != "serial":
        with pytest.raises(InputError, match=r"holds dates.*start_column"):
            read_outcome(files, columns, time_column="end")


def test_the_dates_of_death_and_of_the_last_visit_are_combined(files):
    ends = ENDS.strftime("%Y-%m-%d")
    columns = {"Date of death": np.where(EVENTS, ends, ""), "Last visit": np.where(EVENTS, "", ends), "dead": EVENTS}
    assert read_outcome(files, columns | {"dx": STARTS}, start_column="dx", time_column="Last visit") == EXPECTED


def test_dates_that_fit_both_orders_are_a_question(files):
    columns = {"from": "01/02/2020", "to": [f"{row % 12 + 1:02}/03/2021" for row in range(40)], "event": EVENTS}
    options = {"start_column": "from", "time_column": "to"}
    assert files.list_questions(TABLE, build_sheet(columns), **options) == [("dates", "date_order")]
    assert read_outcome(files, columns, date_order="day-first", **options)["time"][:2] == [394, 395]
    assert read_outcome(files, columns, date_order="month-first", **options)["time"][:2] == [367, 398]
    with pytest.raises(InputError, match="sample 's1' has '31/02/2021' in column 'to'"):
        read_outcome(files, columns | {"to": ["13/02/2021", "31/02/2021", *columns["to"][2:]]}, **options)


@pytest.mark.parametrize(
    ("trained", "new", "divisor", "answer"),
    [
        ("Survival (years)", "os_days", 365.25, None),
        ("OS_MONTHS", "days_to_death", 30.4375, None),
        ("time", "OS.time", 1, None),
        ("OS_MONTHS", "OS.time", 30.4375, "days"),
        ("OS_WEEKS", "time", 7, "days"),
    ],
)
def test_new_times_are_converted_to_the_unit_of_the_model(files, trained, new, divisor, answer):
    training, _ = files.read(TABLE, build_sheet({trained: DAYS / divisor, "death": EVENTS}))
    sheet = build_sheet({new: DAYS, "death": EVENTS})
    if answer:
        with pytest.raises(OpenQuestionsError, match=new):
            files.read_new(TABLE, training, ["f1"], sheet)
        unchanged, _ = files.read_new(TABLE, training, ["f1"], sheet, {"time_unit": "model"})
        np.testing.assert_array_equal(unchanged.outcome.times, DAYS)
    dataset, _ = files.read_new(TABLE, training, ["f1"], sheet, {"time_unit": answer})
    np.testing.assert_allclose(dataset.outcome.times, training.outcome.times)


def build_paired_study(tumor_suffix, normal_suffix):
    rows = np.r_[0:40, 0:10]
    names = PATIENTS[rows] + np.where(np.arange(50) < 40, tumor_suffix, normal_suffix)
    sheet = pd.DataFrame({"sample": names, "OS.time": DAYS[rows], "OS": EVENTS[rows].astype(int)})
    return simulate_table(50, 12, classes=False, sample_ids=names.tolist()), sheet


@pytest.mark.parametrize("separator", ["-", "."])
def test_barcodes_join_a_patient_sheet_and_reveal_normal_tissue(files, separator):
    table, _ = build_paired_study("-01B-22R-A466-07", "-11A-13R-A466-07")
    table["sample"] = table["sample"].str.replace("-", separator)
    sheet = pd.DataFrame({"bcr_patient_barcode": PATIENTS, "OS.time": DAYS, "OS": EVENTS.astype(int)})[::-1]
    dataset, description = files.read(table, sheet)
    assert dataset.outcome.to_columns() == EXPECTED
    assert description.log.left_out_samples == {"samples of normal tissue": table["sample"].tolist()[40:]}
    assert len(set(files.read(table, sheet, keep=["normal"])[0].design.subjects)) == 40
    new, _ = files.read_new(table, dataset, ["f1"], sheet)
    assert new.outcome.is_known.tolist() == [True] * 40 + [False] * 10


def test_layers_are_joined_by_patient_and_sample_type(files):
    rna, _ = build_paired_study("-01A-11R-A13Q-07", "-11A-11R-A13Q-07")
    copies = build_paired_study("-01B-21D-A142-01", "-10A-01D-A142-01")[0].rename(
        columns=lambda name: name.replace("f", "g")
    )
    sheet = pd.DataFrame({"patient": PATIENTS, "group": np.where(EVENTS, "late", "early")})
    dataset, _ = files.read({"rna": rna, "cna": copies[::-1]}, sheet)
    np.testing.assert_array_equal(dataset.values, np.hstack([rna.iloc[:40, 1:], copies.iloc[:40, 1:]]))


def test_normal_tissue_stays_where_it_is_a_class(files):
    table, sheet = build_paired_study("-01", "-11")
    dataset, _ = files.read(table, sheet[["sample"]].assign(group=["tumor"] * 40 + ["normal"] * 10))
    assert (len(dataset.sample_ids), len(set(dataset.design.subjects))) == (50, 40)


def test_a_tissue_column_reveals_normal_tissue_and_the_names_raise_a_question(files):
    table, sheet = build_paired_study("_T", "_N")
    assert files.list_questions(table, sheet) == [("normal tissue", "exclude")]
    assert files.read(table, sheet, exclude=["normal"])[0].outcome.to_columns() == EXPECTED
    assert len(files.read(table, sheet, keep=["normal"])[0].sample_ids) == 50
    sheet["sample_type"] = ["Primary Tumor"] * 40 + ["Solid Tissue Normal"] * 10
    assert files.read(table, sheet)[0].outcome.to_columns() == EXPECTED
