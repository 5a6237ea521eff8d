"""The table of features against statsmodels and SciPy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import create_dataset, create_training_set
from scipy import stats
from statsmodels.stats.multitest import multipletests

from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.outcomes import ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.pipeline.effects import FeatureEffects
from aimarkerfinder.report.feature_table import tabulate_features

SAMPLE_COUNT, FEATURE_COUNT = 90, 6
ROWS = np.arange(SAMPLE_COUNT)
NUMBERS = ["effect", "low", "high", "p_value"]
DESIGNS = ["plain", "adjusted", "adjusted, missing"]


def tabulate(dataset, **settings):
    training_set = create_training_set(dataset, normalise="none", **settings)
    outcome, zeros = training_set.dataset.get_outcome(), np.zeros((len(dataset.values), 1))
    link = get_outcome_type(outcome.kind).fit_link(outcome, zeros, zeros[:, 0] + 1, training_set.settings.classify)
    return tabulate_features(FeatureEffects(training_set, link), None).set_index("feature")


def create_study(signal, design, seed=0):
    """Return log values that depend on `signal`, a batch and a dose; a frame of those; and the design's arguments."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"batch": rng.integers(0, 3, SAMPLE_COUNT), "dose": (signal + rng.normal(size=SAMPLE_COUNT)).round()}
    )
    logs = rng.normal(size=(SAMPLE_COUNT, FEATURE_COUNT)) + np.outer(signal, np.linspace(-1, 1, FEATURE_COUNT))
    logs += (frame.batch + 0.5 * frame.dose).to_numpy()[:, None]
    if "missing" in design:
        logs[rng.random(logs.shape) < 0.15] = np.nan
    arguments = {"batches": frame.batch, "covariates": {"dose": frame.dose}} if "adjusted" in design else {}
    return logs, frame, arguments


def iter_frames(frame, logs):
    for column, values in enumerate(logs.T):
        yield f"f{column}", frame.assign(x=values, z=stats.zscore(values, ddof=1, nan_policy="omit")).dropna()


def summarize(fit, term):
    return [fit.params[term], *fit.conf_int().loc[term], fit.pvalues[term]]


@pytest.mark.parametrize("design", DESIGNS)
def test_two_classes_get_the_log2_fold_change_of_a_linear_model(design):
    logs, frame, arguments = create_study(is_case := ROWS % 3 == 0, design)
    table = tabulate(create_dataset(2 ** (2 * logs), np.where(is_case, "case", "control"), **arguments))
    for name, rows in iter_frames(frame.assign(case=is_case.astype(int)), 2 * logs):
        fit = smf.ols("x ~ case" + " + C(batch) + dose" * bool(arguments), rows).fit()
        assert table.loc[name, NUMBERS].tolist() == pytest.approx(summarize(fit, "case"), rel=1e-6)
    assert table.fdr.tolist() == pytest.approx(multipletests(table.p_value, method="fdr_bh")[1])
    assert table.p_value.is_monotonic_increasing


def test_logged_input_gets_the_difference_in_the_direction_of_the_class_to_detect():
    logs = create_study(ROWS % 2, "plain")[0]
    table = tabulate(create_dataset(logs, ROWS % 2), positive_class="0")
    assert table.effect["f5"] == pytest.approx(logs[::2, 5].mean() - logs[1::2, 5].mean())


def test_several_classes_get_the_f_test():
    logs = create_study(ROWS % 3, "plain")[0]
    table, groups = (
        tabulate(create_dataset(logs, ROWS % 3), positive_class="2"),
        [logs[start::3, 4] for start in range(3)],
    )
    assert table.p_value["f4"] == pytest.approx(stats.f_oneway(*groups).pvalue, rel=1e-6)
    assert table.effect["f4"] == pytest.approx(groups[2].mean() - (groups[0].mean() + groups[1].mean()) / 2)


def test_pairs_get_the_paired_t_test_and_replicates_are_averaged():
    logs = create_study(ROWS % 2, "missing")[0]
    expected = stats.ttest_rel(logs[1::2, 4], logs[::2, 4], nan_policy="omit")
    paired = tabulate(create_dataset(logs, ROWS % 2, ROWS // 2)).loc["f4"]
    assert paired[NUMBERS[1:]].tolist() == pytest.approx([*expected.confidence_interval(), expected.pvalue], rel=1e-6)
    means = pd.Series(logs[:, 4]).groupby(ROWS % 30).mean()
    expected = stats.ttest_ind(means[1::2], means[::2], nan_policy="omit").pvalue
    assert tabulate(create_dataset(logs, ROWS % 2, ROWS % 30)).p_value["f4"] == pytest.approx(expected, rel=1e-6)


def test_drift_along_the_run_order_is_no_effect():
    values = np.random.default_rng(0).normal(size=(SAMPLE_COUNT, FEATURE_COUNT)) + ROWS[:, None] / 10
    dataset = create_dataset(values, ROWS + 40 * (ROWS % 2) > 65)
    ordered = replace(dataset, design=replace(dataset.design, run_order=list(map(str, ROWS))))
    assert tabulate(dataset).fdr.max() < 0.001 < 0.05 < tabulate(ordered).fdr.min()


def test_a_feature_that_one_class_lacks_counts_as_low_there():
    logs = create_study(ROWS % 2, "plain")[0]
    logs[::2, 2] = np.nan
    assert tabulate(create_dataset(np.exp(2 * logs), np.where(ROWS % 2, "case", "control"))).effect["f2"] > 3


def test_samples_that_lack_a_layer_are_left_out_of_its_features():
    logs = create_study(ROWS % 2, "plain")[0]
    logs[:70:2, 3:] = np.nan
    table = tabulate(create_dataset(logs, ROWS % 2, layers=["a"] * 3 + ["b"] * 3))
    assert table.p_value["f4"] == pytest.approx(stats.ttest_ind(logs[70::2, 4], logs[1::2, 4]).pvalue, rel=1e-6)


@pytest.mark.parametrize("design", [*DESIGNS, "adjusted, missing, visits"])
def test_a_continuous_outcome_gets_the_slope_per_sd(design):
    signal = np.random.default_rng(1).normal(size=SAMPLE_COUNT)
    logs, frame, arguments = create_study(signal, design)
    subjects = ROWS // 3 if "visits" in design else None
    table = tabulate(create_dataset(logs, ContinuousOutcome(7 * signal), subjects, **arguments), pairing="ignore")
    for name, rows in iter_frames(frame.assign(y=7 * signal), logs):
        options = {"cov_type": "cluster", "cov_kwds": {"groups": rows.index // 3}} if "visits" in design else {}
        fit = smf.ols("y ~ z" + " + C(batch) + dose" * bool(arguments), rows).fit(use_t=True, **options)
        tolerance = 0.02 if "visits" in design else 1e-6
        assert table.loc[name, NUMBERS[:3]].tolist() == pytest.approx(
            summarize(fit, "z")[:3], rel=tolerance, abs=tolerance
        )


@pytest.mark.parametrize("design", DESIGNS)
def test_survival_gets_the_log_hazard_ratio_per_sd(design):
    rng = np.random.default_rng(1)
    signal, events = rng.normal(size=SAMPLE_COUNT), rng.random(SAMPLE_COUNT) < 0.7
    times = rng.exponential(np.exp(-signal))
    times = times if "missing" in design else np.ceil(5 * times)
    logs, frame, arguments = create_study(signal, design)
    table = tabulate(create_dataset(logs, SurvivalOutcome(times, events), **arguments))
    for name, rows in iter_frames(frame.assign(time=times, event=events), logs):
        strata = rows.batch.to_numpy() if arguments else None
        model = smf.phreg(
            "time ~ z" + " + dose" * bool(arguments), rows, rows.event.to_numpy(), strata=strata, ties="efron"
        )
        fit = model.fit()
        assert table.loc[name, NUMBERS[:3]].tolist() == pytest.approx([fit.params[0], *fit.conf_int()[0]], abs=0.004)
        assert np.log(table.p_value[name]) == pytest.approx(np.log(fit.pvalues[0]), rel=0.03, abs=0.01)


def test_an_included_covariate_is_adjusted_for_and_has_no_row():
    logs, _, arguments = create_study(ROWS % 2, "adjusted")
    dataset = create_dataset(logs, ROWS % 2, **arguments)
    included, adjusted = tabulate(dataset, include=("dose",)), tabulate(dataset)
    assert included.effect.to_dict() == pytest.approx(adjusted.effect.to_dict(), abs=0.02)
