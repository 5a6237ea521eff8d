# Fit cv.glmnet to the splits that peers.py wrote: Rscript glmnet_peer.R DIRECTORY FAMILY SPLIT_COUNT
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
family <- arguments[2]

# The first call loads code, so it is not timed.
invisible(cv.glmnet(matrix(rnorm(600), 60), rep(0:1, 30), family = "binomial"))

read_matrix <- function(path, row_count) matrix(readBin(path, "double", file.size(path) / 8), row_count, byrow = TRUE)

for (split in seq_len(as.integer(arguments[3])) - 1) {
  samples <- read.csv(sprintf("%d.csv", split))
  values <- read_matrix(sprintf("%d.bin", split), nrow(samples))
  training <- samples[samples$fold > 0, ]
  x <- values[samples$fold > 0, , drop = FALSE]
  y <- if (family == "cox") cbind(time = training$time, status = training$event) else training$outcome
  seconds <- system.time(
    fit <- suppressWarnings(cv.glmnet(
      x, y, weights = training$weight, foldid = training$fold, family = family, type.multinomial = "grouped"
    )), gcFirst = FALSE
  )[["user.self"]]
  sizes <- fit$glmnet.fit$df[seq_along(fit$lambda)]
  limits <- c(glmnet = Inf, glmnet_10 = 10)
  for (method in names(limits)) {
    best <- which.min(ifelse(sizes <= limits[[method]], fit$cvm, Inf))
    scores <- predict(fit$glmnet.fit, values[samples$fold == 0, , drop = FALSE], s = fit$lambda[best], type = "response")
    write.csv(
      data.frame(size = sizes[best], seconds = seconds, matrix(scores, dim(scores)[1])),
      sprintf("%d.%s.csv", split, method), row.names = FALSE
    )
  }
}
