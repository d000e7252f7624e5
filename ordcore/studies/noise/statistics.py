"""The findings and tables of the noise study."""

from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.averages import fold_means


def summarise(results: StudyResults) -> Summary:
    scores = results.scores()
    scores["flipped"] = scores.reindex(columns=["flipped"])["flipped"].fillna(-1.0)
    means, findings = fold_means(scores, ["method", "flipped"], with_average=True), []
    for method, rows in means[means["Dataset"] == means["Dataset"].iloc[-1]].groupby(
        "Method", sort=False
    ):
        errors = rows.set_index("Flipped")["MAE"]
        others = ", ".join(
            f"{value:.3f} at {share:.0%}" for share, value in errors.drop(-1.0).items()
        )
        flips = f"; with simulated votes flipped, {others}" if others else ""
        findings.append(f"{method}'s MAE is {errors[-1.0]:.3f} without votes{flips}.")
    means["Flipped"] = means["Flipped"].astype(object).where(means["Flipped"] >= 0, "no votes")
    table = Table.of("Error by the share of flipped votes", means, "At 0.5 the votes are random.")
    caption = "MAE as simulated votes are flipped. Dashed lines are the same methods without votes."
    return Summary("Noisy votes", findings, {"noise": table}, {"noise": caption})
