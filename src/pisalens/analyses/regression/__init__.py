"""Linear, logistic, multinomial and quantile regression, with plausible values on either side."""
