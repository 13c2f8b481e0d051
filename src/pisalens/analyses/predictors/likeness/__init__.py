"""Which countries are alike in what predicts achievement."""
