"""The normal distribution's quantile for a 95% interval."""

from statistics import NormalDist

# The interval reaches so many standard errors to each side.
Z = NormalDist().inv_cdf(0.975)
