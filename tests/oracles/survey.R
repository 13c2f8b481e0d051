# Asks R's survey and mitools for the stored answers, on the simulated samples or on the real files:
#   Rscript tests/oracles/survey.R simulated > tests/oracles/survey-simulated.json
#   PISALENS_TEST_DATA=... Rscript tests/oracles/survey.R real > tests/oracles/survey-real.json
suppressMessages({library(survey); library(mitools); library(haven); library(jsonlite)})
read_real <- function(file) as.data.frame(zap_labels(read_sav(file.path(Sys.getenv("PISALENS_TEST_DATA"), file))))

if (match.arg(commandArgs(trailingOnly = TRUE), c("simulated", "real")) == "real") {
  pisa <- read_real("pisa2018-tur/CY07_MSU_STU_QQQ.sav")
  timss <- read_real("timss2019-tur/bsgturm7.sav")
} else {
  pisa <- read.csv("tests/oracles/simulated-pisa-2018.csv")
  timss <- read.csv("tests/oracles/simulated-timss-2019.csv")
}

pisa <- pisa[, grep("^(PV\\d+(MATH|READ)|W_FST.*|ESCS|AGE|IMMIG|ST004D01T|ST013Q01TA|CNTSCHID)$", names(pisa))]
fay <- lapply(1:10, function(pv) {
  pisa$math <- pisa[[paste0("PV", pv, "MATH")]]
  pisa$read <- pisa[[paste0("PV", pv, "READ")]]
  svrepdesign(data = pisa, weights = ~W_FSTUWT, repweights = "W_FSTURWT[0-9]+", type = "Fay", rho = 0.5, mse = TRUE)
})

moves <- outer(timss$JKZONE, 1:75, "==") * (2 * timss$JKREP - 1)
jackknife_of <- function(moves, scale) lapply(1:5, function(pv) {
  timss$math <- timss[[paste0("BSMMAT0", pv)]]
  svrepdesign(data = timss, weights = ~TOTWGT, repweights = (1 + moves) * timss$TOTWGT,
              type = "other", scale = scale, rscales = 1, mse = TRUE, combined.weights = TRUE)
})
jackknife <- jackknife_of(cbind(moves, -moves), 0.5)

pooled <- function(fit, designs = fay, variance_from = seq_along(designs)) {
  fits <- lapply(designs, fit)
  result <- MIcombine(lapply(fits, function(f) as.vector(coef(f))), lapply(fits[variance_from], function(f) as.matrix(vcov(f))))
  list(estimate = I(as.vector(coef(result))), se = I(as.vector(sqrt(diag(vcov(result))))))
}
own <- function(statistic, keep = function(d) TRUE, designs = fay) {
  pooled(function(design) withReplicates(design[rep_len(keep(design$variables), nrow(design)), ], statistic), designs)
}
has_escs <- function(d) !is.na(d$ESCS)
variance <- function(x, w) weighted.mean((x - weighted.mean(x, w))^2, w)
pearson <- function(x, y, w) cov.wt(cbind(x, y), w, cor = TRUE)$cor[1, 2]
percentile <- function(x, w, p) x[order(x)][which(cumsum(w[order(x)]) >= p * sum(w))[1]]
# For each student, the weight strictly below their value and the weight tied with it.
standing <- function(x, w) {
  level <- match(x, sort(unique(x)))
  tied <- as.vector(rowsum(w, level))
  list(below = (cumsum(tied) - tied)[level], tied = tied[level])
}
mid_rank <- function(x, w) with(standing(x, w), below + tied / 2)
in_quarter <- function(x, w, q) {
  s <- standing(x, w)
  under <- function(share) pmin(pmax((share * sum(w) - s$below) / s$tied, 0), 1)
  under(q / 4) - under((q - 1) / 4)
}
tight <- glm.control(epsilon = 1e-13, maxit = 50)
r_squared <- function(formula) function(w, d) { d$w <- w; summary(lm(formula, d, weights = w))$r.squared }
with_r2 <- function(formula, designs = fay) {
  Map(function(a, b) I(c(a, b)), pooled(function(d) svyglm(formula, d), designs), own(r_squared(formula), designs = designs))
}

equity <- function(w, d) {
  quarter <- sapply(1:4, function(q) in_quarter(d$ESCS, w, q))
  means <- apply(quarter, 2, function(share) weighted.mean(d$math, w * share))
  line <- lm(math ~ ESCS, d, weights = w)
  outside <- 1 - ave(w * quarter[, 1], d$CNTSCHID, FUN = sum) / ave(w, d$CNTSCHID, FUN = sum)
  c(means, means[4] - means[1], coef(line)[2], 100 * summary(line)$r.squared,
    100 * weighted.mean(d$math > percentile(d$math, w, 0.75), w * quarter[, 1]),
    1 - weighted.mean(outside, w * quarter[, 1]) / 0.75)
}
by_immig <- function(f) function(w, d) sapply(1:3, function(g) { i <- which(d$IMMIG == g); f(d[i, ], w[i]) })

cat(toJSON(digits = 12, pretty = TRUE, list(
  mean_by_small_groups = pooled(function(d) svyby(~math, ~IMMIG, d, svymean, covmat = TRUE)),
  mean_with_gaps = pooled(function(d) svymean(~ESCS, d, na.rm = TRUE)),
  mean_where_pv = pooled(function(d) svymean(~read, subset(d, math >= 420.07 & ST004D01T == 1))),
  mean_by_pv = pooled(function(d) svyby(~ESCS, ~I(math >= 500), subset(d, !is.na(ESCS)), svymean, covmat = TRUE)),
  mean_by_quarter = own(function(w, d) sapply(1:4, function(q) weighted.mean(d$read, w * in_quarter(d$ESCS, w, q))), has_escs),
  sd_by_small_groups = own(by_immig(function(d, w) sqrt(variance(d$ESCS, w))), has_escs),
  percentiles_by_small_groups = own(by_immig(function(d, w) percentile(d$math, w, 0.25))),
  percentiles_with_ties = own(function(w, d) sapply(c(0.05, 0.5), function(p) percentile(d$ESCS, w, p)), has_escs),
  shares = lapply(pooled(function(d) svymean(~factor(ST013Q01TA), d, na.rm = TRUE)), function(x) I(100 * x)),
  levels = lapply(pooled(function(d) svymean(~cut(math, c(-Inf, 400, 550, Inf), right = FALSE), d)), function(x) I(100 * x)),
  pearson_pvs = own(function(w, d) pearson(d$math, d$read, w)),
  pearson_small_groups = own(by_immig(function(d, w) pearson(d$math, d$ESCS, w)), has_escs),
  spearman_pvs = own(function(w, d) pearson(mid_rank(d$math, w), mid_rank(d$read, w), w)),
  spearman_ties = own(function(w, d) pearson(mid_rank(d$math, w), mid_rank(d$ST013Q01TA, w), w), function(d) !is.na(d$ST013Q01TA)),
  linear = with_r2(read ~ ESCS + AGE + I(AGE^2)),
  linear_categories = with_r2(read ~ ESCS * factor(ST004D01T) + factor(IMMIG)),
  linear_pvs = with_r2(read ~ math + ESCS),
  logistic = pooled(function(d) svyglm(I(math >= 420.07) ~ ESCS + factor(ST004D01T), d, family = quasibinomial(), control = tight)),
  logistic_pv_predictor = pooled(function(d) svyglm(I(ST004D01T == 1) ~ read + math, d, family = quasibinomial(), control = tight)),
  gap = pooled(function(d) svycontrast(svyby(~math, ~ST004D01T, d, svymean, covmat = TRUE), c(1, -1))),
  gap_between_statistics = pooled(function(d) svycontrast(svymean(~read + math, d), c(1, -1))),
  difference_of_domains = pooled(function(d) svymean(~I(math - read), d)),
  equity = own(equity, has_escs),
  skewness = own(function(w, d) weighted.mean((d$math - weighted.mean(d$math, w))^3, w) / variance(d$math, w)^1.5),
  timss_mean = pooled(function(d) svymean(~math, d), jackknife),
  timss_mean_as_in_2011 = pooled(function(d) svymean(~math, d), jackknife_of(moves, 1), variance_from = rep(1, 5)),
  timss_linear = with_r2(math ~ BSBGHER, jackknife),
  timss_percentile = own(function(w, d) percentile(d$math, w, 0.9), designs = jackknife)
)), "\n")
