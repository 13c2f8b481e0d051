# Asks R's hclust and dendextend for the figures in trees.json, on made-up points:
#   Rscript tests/oracles/trees.R > tests/oracles/trees.json
suppressMessages({library(dendextend); library(jsonlite)})
set.seed(1)
case <- function(count, noise) {
  one <- matrix(round(rnorm(3 * count), 4), count, dimnames = list(paste0("C", seq_len(count)), NULL))
  other <- round(one + noise * rnorm(3 * count), 4)
  trees <- lapply(list(one, other), function(x) hclust(dist(x), "ward.D2"))
  pair <- lapply(trees, as.dendrogram)
  list(one = unname(one), other = unname(other), heights = trees[[1]]$height, groups = unname(cutree(trees[[1]], 3)),
       bakers_gamma = cor_bakers_gamma(pair[[1]], pair[[2]]), cophenetic_correlation = cor_cophenetic(pair[[1]], pair[[2]]))
}
cat(toJSON(list(case(5, 1), case(12, 0.4), case(30, 3)), digits = 12, auto_unbox = TRUE), "\n")
