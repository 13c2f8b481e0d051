"""Finished tables for a manuscript: one table that knows no format, and a writer for each."""
