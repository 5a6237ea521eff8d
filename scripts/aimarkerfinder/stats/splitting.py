"""Stratified folds that keep each subject's samples together."""

import numpy as np

from aimarkerfinder.data import SampleStructure
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.stats.columns import encode_one_hot
from aimarkerfinder.utils.arrays import BoolArray, Float32Array, IntArray
from aimarkerfinder.utils.random import create_rng

INNER_FOLD_COUNT = 5


def assign_folds(strata: IntArray, structure: SampleStructure, fold_count: int, rng: np.random.Generator) -> IntArray:
    """Return a fold index per sample. `fold_count` is lowered until every fold can have every one of `strata`.

    `StratifiedGroupKFold` balances samples, and so can leave a fold without a class that has few subjects.
    """
    stratum_sizes = structure.count_subjects(strata)
    fold_count = min(fold_count, int(stratum_sizes.min()), structure.subject_count)
    has_stratum = np.zeros((structure.subject_count, len(stratum_sizes)), dtype=bool)
    has_stratum[structure.subjects, strata] = True
    rarest = np.where(has_stratum, stratum_sizes, np.inf).argmin(axis=1)
    order = np.lexsort((rng.random(len(rarest)), -has_stratum.sum(axis=1), stratum_sizes[rarest]))
    counts = np.zeros((fold_count, len(stratum_sizes)), dtype=np.int64)
    subject_folds = np.empty(len(order), dtype=np.int64)
    is_run_start = np.diff(has_stratum[order], axis=0).any(axis=1)
    for run in np.split(order, np.flatnonzero(is_run_start) + 1):
        subject_strata, stratum = has_stratum[run[0]], rarest[run[0]]
        for index, subject in enumerate(run):
            folds = np.lexsort((counts.sum(axis=1), counts @ subject_strata, counts[:, stratum]))
            # Once the folds are level in the stratum, the rest of a run of equal subjects cycles through them.
            if counts[folds[0], stratum] == counts[folds[-1], stratum]:
                subject_folds[run[index:]] = cycle = np.resize(folds, len(run) - index)
                counts += np.bincount(cycle, minlength=fold_count)[:, None] * subject_strata
                break
            subject_folds[subject] = folds[0]
            counts[folds[0]] += subject_strata
    return subject_folds[structure.subjects]


def split_inner_folds(strata: IntArray, structure: SampleStructure, seed: int) -> BoolArray:
    """Return the (fold_count, sample_count) test masks for choices that are made within the training samples."""
    folds = assign_folds(strata, structure, INNER_FOLD_COUNT, create_rng(seed, "inner folds"))
    return folds == np.arange(folds.max() + 1)[:, None]


def draw_fold_weights(
    strata: IntArray, structure: SampleStructure, fold_count: int, repeat_count: int, rng: np.random.Generator
) -> tuple[Float32Array, Float32Array]:
    """Express repeated, stratified cross-validation as sample weights, so that all folds fit in one matrix product.

    Parameters
    ----------
    strata : (sample_count,)
        Each stratum keeps its total weight in every training fold. A test fold need not have every stratum.
    structure
        The subjects, which stay together, and the weights.
    fold_count, repeat_count
        The folds per repeat, at most one per subject, and the repeats.
    rng
        Shuffles the subjects.

    Returns
    -------
    training_weights : (repeat_count * fold_count, sample_count)
        Each row sums to 1.
    test_weights : (repeat_count * fold_count, sample_count)
        All cells together sum to 1.
    """
    if structure.subject_count < 2:
        raise InputError("all samples are from one subject, so none can be held out. Give samples of several subjects.")
    fold_count = min(fold_count, structure.subject_count)
    subject_strata = strata[np.unique(structure.subjects, return_index=True)[1]]
    ranks = np.argsort(subject_strata + rng.random((repeat_count, structure.subject_count))).argsort()
    folds = ranks[:, None, structure.subjects] % fold_count
    is_test = (folds == np.arange(fold_count)[:, None]).reshape(-1, len(strata))
    training_weights, test_weights = np.where(is_test, 0, structure.weights), np.where(is_test, structure.weights, 0)
    remaining_weights = (training_weights @ encode_one_hot(strata))[:, strata]
    training_weights *= np.bincount(strata, structure.weights)[strata] / np.where(is_test, 1, remaining_weights)
    training_weights /= training_weights.sum(axis=1, keepdims=True)
    return training_weights.astype(np.float32), (test_weights / test_weights.sum()).astype(np.float32)
