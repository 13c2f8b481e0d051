"""The methods of the sectors, in words fit for a paper."""

from collections.abc import Iterator

from pisalens.analyses.sectors.study import SectorsStudy


def methods(study: SectorsStudy) -> Iterator[str]:
    yield (
        "Public and private schools were compared as in Neuman (2022), by means, Spearman's "
        f"correlation of score and background ({study.background_label}), medians within equal "
        "bands of background, and shares within thirds of public schools' background."
    )
    if study.settings.adjustment == "linear":
        yield (
            "Adjusted gaps are the coefficient of private schooling in a weighted linear "
            "regression of the score on the student's background, and on their school's mean "
            "background too, whether or not the sectors overlap."
        )
    else:
        yield (
            "Adjusted gaps were estimated only on the range of background that both sectors share: "
            "between their 1st and 99th percentiles for students, and between their poorest and "
            "richest sampled schools for schools. Each is the coefficient of private schooling in "
            "a weighted regression on natural cubic splines of the student's background, and then "
            "also of the school's mean, corrected for its sampling error. Their intervals are "
            "Student's, with a variance and degrees of freedom that allow for few schools. A gap "
            "was withheld where under half of the smaller sector's students, or too few schools, "
            "lay in the shared range. The gaps describe; they are not effects of private schooling."
        )
    if study.grades is not None:
        yield (
            f"Grades were called in line with {study.survey} only where two one-sided tests at 5% "
            f"put the two gaps within {study.grades['margin'][0]:g} {study.grades['unit'][0]} of "
            "each other. The gap in grades was taken as exact."
        )
    if study.segregation is not None:
        yield (
            "The isolation of a country's bottom or top quarter of background is the share of the "
            "variance in belonging to it that lies between schools. It leaves students out of "
            "their own schoolmates, and its part between the sectors is net of sampling variance, "
            "so that neither depends on the size of the sample."
        )
    if study.segregation_changes is not None:
        yield (
            "Cycles are independent samples. A change in the mean score includes the link error "
            "where the survey has one; it cancels in a gap. Changes are related across countries "
            "by Spearman's correlation, with Fisher's interval."
        )
    if study.settings.by_design or study.grades is not None or len(study.cycles) > 1:
        yield (
            "Findings that count countries, or that weigh several changes or grades, hold the "
            "false discovery rate at 5% by Benjamini and Hochberg's rule."
        )
