"""What each statistic's rows mean, so that they can be set as a table for a manuscript."""
