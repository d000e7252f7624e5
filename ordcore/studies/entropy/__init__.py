"""Labels against simulated comparisons, at equal bits of information."""
