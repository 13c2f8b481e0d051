"""Two-level linear models of respondents within schools, by weighted pseudo-likelihood."""
