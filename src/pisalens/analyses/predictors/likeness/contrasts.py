"""What each answer goes with in a model, and the answers in which two models differ most."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array

from pisalens.analyses.predictors.likeness.fitting import Pool
from pisalens.design.pooling import Floats, Positions

MOST_DIFFERENCES = 3


class Effects(NamedTuple):
    """For each answer, the score that goes with it in one model, in standard deviations."""

    values: Floats
    variances: Floats


class Difference(NamedTuple):
    answer: int
    first: float
    second: float
    se: float
    is_clear: bool
    """Whether it is significant at 5% after allowing for the search through all answers."""


@dataclass(frozen=True)
class Contrasts:
    """Each level of a category against its other levels, and a step up in each number."""

    matrix: csr_array
    """It turns coefficients into effects, and is shaped (answers, columns)."""
    questions: Positions
    labels: list[str]
    spreads: Floats
    """Each answer's variance among students, so that a rare answer counts for little."""

    @classmethod
    def of(cls, pool: Pool) -> "Contrasts":
        questionnaire = pool.questionnaire
        pooled = pool.model(frozenset(range(len(questionnaire.questions))))
        blocks, labels, spreads = [], [], []
        for question, start in zip(questionnaire.questions, questionnaire.starts, strict=False):
            if question.is_number:
                blocks.append(np.array([[1.0, 0.0]]))
                labels += question.labels
                spreads.append(pool.metric[start, start])
                continue
            means = pool.answer_means[start : start + question.width]
            shares = np.array([1 - means.sum(), *means[:-1]])
            block = (np.eye(question.width, k=-1) - means) / (1 - shares[:, None]).clip(min=1e-9)
            # Of two levels, each is the other's mirror; the one with the higher scores is kept.
            kept = [int(pooled[start] > 0)] if len(shares) == 2 else list(range(len(shares)))
            blocks.append(block[kept])
            labels += [question.labels[level] for level in kept]
            spreads += (shares * (1 - shares))[kept].tolist()
        questions = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        matrix = csr_array(block_diag([csr_array(block) for block in blocks]))
        return cls(matrix, questions, labels, np.array(spreads))

    def effects(self, model: Floats, error_rows: Floats) -> Effects:
        return Effects(self.matrix @ model, np.square(self.matrix @ error_rows.T).sum(axis=1))

    def largest_differences(self, first: Effects, second: Effects) -> list[Difference]:
        """Find the answers that set two models furthest apart beyond noise, one to a question."""
        gaps, variances = first.values - second.values, first.variances + second.variances
        compared = np.flatnonzero(variances > 0)
        critical = NormalDist().inv_cdf(1 - 0.025 / max(len(compared), 1))
        order = compared[np.argsort((self.spreads * (variances - gaps**2))[compared])]
        _, leaders = np.unique(self.questions[order], return_index=True)
        found = []
        for answer in order[np.sort(leaders)[:MOST_DIFFERENCES]].tolist():
            se = float(np.sqrt(variances[answer]))
            values = first.values[answer], second.values[answer]
            found.append(Difference(answer, *values, se, bool(abs(gaps[answer]) > critical * se)))
        return found
