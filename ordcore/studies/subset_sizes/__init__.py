"""Three studies that fit a fold on subsets of its labels and simulated comparisons.

amount    how the error falls as comparisons are added to fixed labels
cost      how to divide a budget between labels and comparisons
entropy   labels against comparisons, at equal bits of information
"""
