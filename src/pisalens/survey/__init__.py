"""Statistics that respect plausible values and replicate weights."""
