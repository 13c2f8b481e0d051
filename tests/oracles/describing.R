# Asks R's survey and mitools about decompositions, descriptions and alpha, on the simulated sample:
#   Rscript tests/oracles/describing.R > tests/oracles/describing.json
suppressMessages({library(survey); library(mitools); library(jsonlite)})
pisa <- read.csv("tests/oracles/simulated-pisa-2018.csv")
replicates <- paste0("W_FSTURWT", 1:80)
at_pv <- function(d, pv) transform(d, math = d[[paste0("PV", pv, "MATH")]], read = d[[paste0("PV", pv, "READ")]])
design_of <- function(d, repweights = as.matrix(d[replicates])) {
  svrepdesign(data = d[!names(d) %in% replicates], weights = ~W_FSTUWT, repweights = repweights, type = "other",
              scale = 0.05, rscales = 1, mse = TRUE, combined.weights = TRUE, degf = 79)
}
combined <- function(fits) {
  result <- MIcombine(lapply(fits, function(f) as.vector(coef(f))), lapply(fits, function(f) as.matrix(vcov(f))))
  list(estimate = I(as.vector(coef(result))), se = I(as.vector(sqrt(diag(vcov(result))))))
}
pooled <- function(d, fit) combined(lapply(1:10, function(pv) fit(design_of(at_pv(d, pv)))))
own <- function(d, statistic) pooled(d, function(design) withReplicates(design, statistic))
complete <- function(names) pisa[complete.cases(pisa[names]), ]

# The gap, the explained part, the indicator's coefficient, and the parts of the given sets of terms.
oaxaca <- function(formula, is_one, sets) function(w, d) {
  one <- is_one(d)
  x <- model.matrix(formula, d)
  y <- d[[all.vars(formula)[1]]]
  b <- lm.wfit(cbind(x, one), y, w)$coefficients
  apart <- function(v) weighted.mean(v[one], w[one]) - weighted.mean(v[!one], w[!one])
  parts <- apply(x, 2, apart) * head(b, -1)
  c(apart(y), sum(parts), tail(b, 1), sapply(sets, function(set) sum(parts[attr(x, "assign") %in% set])))
}
is_girl <- function(d) d$ST004D01T == 1

# An earlier cycle: the schools of ten zones, with lower scores and fewer books. Stacked with the
# later one, each cycle's replicates leave the other's weights as they are.
later <- complete(c("ST013Q01TA", "AGE"))
earlier <- later[later$CNTSCHID <= 20, ]
earlier$ST013Q01TA <- pmax(earlier$ST013Q01TA - earlier$CNTSTUID %% 2, 1)
both <- rbind(transform(at_pv(later, 1), late = TRUE), transform(at_pv(earlier, 1), math = 0.9 * math, late = FALSE))
moved <- function(rows) as.matrix(both[replicates]) * rows + both$W_FSTUWT * !rows
change <- withReplicates(design_of(both, cbind(moved(both$late), moved(!both$late))),
                         oaxaca(math ~ AGE + factor(ST013Q01TA), function(d) d$late, 1:2))

items <- c("ESCS", "ST013Q01TA", "AGE", "IMMIG")
alpha <- function(v) ncol(v) / (ncol(v) - 1) * (1 - sum(diag(v)) / sum(v))
scale_terms <- function(names) function(w, d) {
  x <- as.matrix(d[names])
  v <- cov.wt(x, w)$cov
  c(alpha(v), sapply(seq_along(names), function(i) alpha(v[-i, -i])),
    sapply(seq_along(names), function(i) cov.wt(cbind(x[, i], rowSums(x[, -i])), w, cor = TRUE)$cor[1, 2]))
}
pairwise_alpha <- function(w, d) alpha(outer(items, items, Vectorize(function(a, b) {
  has <- !is.na(d[[a]] + d[[b]])
  cov.wt(cbind(d[[a]], d[[b]])[has, ], w[has], method = "ML")$cov[1, 2]
})))
description <- function(w, d) {
  mean_of <- function(x) weighted.mean(x, w, na.rm = TRUE)
  number <- function(x) c(mean_of(x), sqrt(mean_of((x - mean_of(x))^2)), 100 * mean_of(is.na(x)))
  c(number(d$math), number(d$ESCS), 100 * c(sapply(1:3, function(g) mean_of(d$IMMIG == g)), mean_of(is.na(d$IMMIG))))
}

cat(toJSON(digits = 12, pretty = TRUE, list(
  groups = own(complete(c("ESCS", "IMMIG")), oaxaca(read ~ ESCS + factor(IMMIG), is_girl, 1:2)),
  crossed = own(complete(c("ESCS", "IMMIG")), oaxaca(read ~ AGE + ESCS * factor(IMMIG), is_girl, list(1, 2:4))),
  plausible_predictor = own(complete("ESCS"), oaxaca(read ~ math + ESCS, is_girl, 1:2)),
  plausible_groups = own(complete("ESCS"), oaxaca(read ~ ESCS, function(d) d$math >= 500, 1)),
  change = list(estimate = I(as.vector(coef(change))), se = I(as.vector(SE(change)))),
  description = own(pisa, description),
  reliability = own(complete(items), scale_terms(items)),
  reliability_of_scores = own(complete("ESCS"), scale_terms(c("math", "read", "ESCS"))),
  pairwise_alpha = own(pisa[rowSums(!is.na(pisa[items])) >= 2, ], pairwise_alpha),
  svycralpha = as.vector(svycralpha(reformulate(items), design_of(complete(items))))
)), "\n")
