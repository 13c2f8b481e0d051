"""How a regression's terms are named: `ESCS`, `p10: ESCS`, `margin: Level 2: ESCS`."""

ODDS, MARGIN, PREDICTED = "odds ratio", "margin", "predicted"
STANDARDISED, TEST, LOST = "standardised", "test", "percent missing"
KINDS = (ODDS, MARGIN, PREDICTED, STANDARDISED, TEST, LOST)
"""What a term can start with, if it is no coefficient."""
R2, R2_WITHIN = "R2", "R2 within"
MODEL = "model"
"""The column that tells several formulas apart."""


def term(*parts: str) -> str:
    """A term from its kind, its percentile or category, and its name. Any may be empty."""
    return ": ".join(filter(None, parts))
