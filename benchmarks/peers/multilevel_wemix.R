# Times WeMix on the first plausible value of reading, and prints CPU seconds and one coefficient.
#   Rscript benchmarks/peers/multilevel_wemix.R STUDENTS.csv
suppressMessages({library(WeMix); library(jsonlite)})
d <- read.csv(commandArgs(trailingOnly = TRUE)[1])
d <- transform(d, w1 = W_FSTUWT / ave(W_FSTUWT, CNTSCHID), w2 = ave(W_FSTUWT, CNTSCHID, FUN = sum))
d$context <- ave(d$ESCS * d$w1, d$CNTSCHID)
timed <- function(formula, data = d) {
  time <- system.time(fit <- suppressMessages(mix(formula, data, c("w1", "w2"), cWeights = TRUE)))
  list(seconds = sum(time[1:2]), escs = unname(fit$coef["ESCS"]))
}
# The first call loads and compiles R code, which is not counted.
invisible(timed(PV1READ ~ ESCS + (1 | CNTSCHID), subset(d, CNTSCHID %in% unique(CNTSCHID)[1:15])))
cat(toJSON(list(
  intercept = timed(PV1READ ~ ESCS + context + ST004D01T + (1 | CNTSCHID)),
  slope = timed(PV1READ ~ ESCS + context + ST004D01T + (1 + ESCS | CNTSCHID))
), auto_unbox = TRUE, digits = 8), "\n", sep = "")
