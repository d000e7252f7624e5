"""The study of labels plus comparisons."""

# The names of the study's tables and figures are those of their files.
# The table of each measure that the paper has. Any other measure's is named after it.
SCORE_TABLES = {"mze": "table2_mze", "mae": "table3_mae", "c_error": "table4_c_error"}
PAPER_TABLES = (
    "friedman",
    "table5_wilcoxon_methods",
    "table6_median_differences",
    "table7_wilcoxon_gain",
    "published_averages",
    "published_datasets",
)
TABLES = (
    "focus",
    "focus_datasets",
    "holm",
    "mean_ranks",
    "bayesian",
    "ratios",
    "confusion",
    "chosen_parameters",
    "training_time",
    "table1_datasets",
    *PAPER_TABLES,
)
PAPER_FIGURES = ("figure5_differences", "figure6_relative_differences", "critical_difference")
FIGURES = ("focus", "confusion", "time_against_error", "reliability", *PAPER_FIGURES)
# A table and a figure, where the label share is a list.
SWEEP = "learning_curves"
