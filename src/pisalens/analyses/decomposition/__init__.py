"""How much of a gap between groups, or of a change between cycles, some variables explain."""
