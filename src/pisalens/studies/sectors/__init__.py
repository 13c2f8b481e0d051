"""Public against private schools."""
