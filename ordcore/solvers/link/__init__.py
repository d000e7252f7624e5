"""The cumulative-logit model of grades: its likelihood, and the solvers that need no hinges."""
