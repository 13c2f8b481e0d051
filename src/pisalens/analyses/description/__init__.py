"""A paper's first table: numbers, categories and missing shares."""
