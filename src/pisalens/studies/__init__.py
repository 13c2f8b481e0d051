"""The two studies, and what they share."""
