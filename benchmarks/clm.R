# Fit one model with the package ordinal, and print a line for each of its figures.
# The arguments are a CSV file, the label, the link, and the nominal, random and count columns or "".
suppressMessages(library(ordinal))
given <- commandArgs(trailingOnly = TRUE)
data <- read.csv(given[1], stringsAsFactors = TRUE, na.strings = "")
label <- given[2]
link <- given[3]
nominal <- strsplit(given[4], ",")[[1]]
random <- given[5]
data[[label]] <- ordered(data[[label]])
columns <- setdiff(names(data), c(label, nominal, random, given[6]))
data$.count <- if (given[6] == "") 1 else data[[given[6]]]
data <- data[complete.cases(data) & data$.count > 0, ]

fit <- function(columns, nominal) {
  if (random != "") {
    formula <- reformulate(c(columns, sprintf("(1 | %s)", random)), label)
    points <- as.integer(Sys.getenv("POINTS", "1"))
    # Without useMatrix, clmm 2022.11-16 fits the link loglog when it is asked for cloglog.
    control <- clmm.control(useMatrix = link == "cloglog")
    return(clmm(formula, data, weights = .count, link = link, nAGQ = points, control = control))
  }
  formula <- reformulate(c("1", columns), label)
  if (length(nominal) == 0) return(clm(formula, data = data, weights = .count, link = link))
  clm(formula, nominal = reformulate(nominal), data = data, weights = .count, link = link)
}
say <- function(kind, name, value) cat(sprintf("%s\t%s\t%.10g\n", kind, name, value), sep = "")

seconds <- system.time(table <- coef(summary(model <- fit(columns, nominal))))
say("seconds", "", sum(seconds[1:2]))
say("estimate", rownames(table), table[, 1])
say("se", rownames(table), table[, 2])
say("log_likelihood", "", logLik(model))
if (random != "") say("sd", "", sqrt(VarCorr(model)[[1]]))
for (column in if (Sys.getenv("TESTS") == "") NULL else columns) {
  p_value <- function(other) {
    df <- abs(model$edf - other$edf)
    pchisq(2 * abs(model$logLik - other$logLik), df, lower.tail = FALSE)
  }
  others <- setdiff(columns, column)
  say("p", column, p_value(fit(others, nominal)))
  if (random == "" && nlevels(data[[label]]) > 2) {
    say("p_proportional", column, p_value(suppressWarnings(fit(others, c(nominal, column)))))
  }
}
