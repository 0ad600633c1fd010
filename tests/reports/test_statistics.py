import re
import statistics

import numpy as np
import pytest
from scipy import stats

from autograder.reports.plots import histogram
from autograder.reports.statistics import cronbach_alpha, rest_correlation, reversal


def marks(seed):
    rng = np.random.default_rng(seed)
    students, questions = rng.integers(8, 80), rng.integers(2, 9)
    ability = rng.normal(size=(students, 1))
    return np.clip(np.round(2 + ability + rng.normal(size=(students, questions))), 0, 4) * rng.uniform(1, 3, questions)


@pytest.mark.parametrize("seed", range(10))
def test_alpha_agrees_with_hoyts_analysis_of_variance(seed):
    scores = marks(seed)
    students, questions = scores.shape
    residuals = scores - scores.mean(axis=0) - scores.mean(axis=1, keepdims=True) + scores.mean()
    error = (residuals**2).sum() / ((students - 1) * (questions - 1))
    between_students = questions * statistics.variance(scores.mean(axis=1).tolist())
    assert cronbach_alpha(scores) == pytest.approx(1 - error / between_students)


@pytest.mark.parametrize("seed", range(10))
def test_correlations_agree_with_scipy(seed):
    scores = marks(seed)
    for question, column in enumerate(scores.T):
        expected = stats.pearsonr(column, scores.sum(axis=1) - column).statistic
        assert rest_correlation(scores, question) == pytest.approx(expected)


def test_reversals_agree_with_scipys_test_except_at_the_margin():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(100):
        rest = rng.normal(size=40)
        passed = rng.normal(size=40) > rest * rng.uniform(-0.5, 1)
        chance = stats.pearsonr(passed.astype(float), rest, alternative="less").pvalue
        if not 0.04 < chance < 0.06:
            assert (reversal(passed, rest) is not None) == (chance < 0.05)
            seen.add(bool(chance < 0.05))
    assert seen == {True, False}


def test_undefined_statistics_are_none():
    assert cronbach_alpha(np.array([[0.1, 0.2], [0.3, 0.0], [0.0, 0.3]])) is None
    assert cronbach_alpha(np.array([[1.0], [2.0], [3.0]])) is None
    assert cronbach_alpha(np.empty((0, 3))) is None
    assert rest_correlation(np.array([[1.0, 1], [1, 2], [1, 3]]), 0) is None
    assert reversal(np.array([True, True, False]), np.array([0.0, 0, 9])) is None


@pytest.mark.parametrize("maximum", [0, 0.3, 1, 7, 20, 100, 1234])
def test_the_histogram_counts_everyone(maximum):
    scores = [-1, 0, maximum / 3, maximum, maximum, maximum * 1.1]
    assert sum(map(int, re.findall(r"points: (\d+)", histogram(scores, maximum)))) == len(scores)
