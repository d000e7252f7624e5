"""The findings and tables of the noise study."""

from ordcore.evaluation.measures import MEASURES
from ordcore.pipeline.steps.statistics import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.shared.averages import fold_means
from ordcore.studies.shared.contrasts import contrast, judge


def summarise(results: StudyResults) -> Summary:
    scores = results.scores()
    scores["flipped"] = scores.reindex(columns=["flipped"])["flipped"].fillna(-1.0)
    means, findings = fold_means(scores, ["method", "flipped"], with_average=True), []
    last = means[means["Dataset"] == means["Dataset"].iloc[-1]]
    for method, rows in last.groupby("Method", sort=False):
        errors = rows.set_index("Flipped")["MAE"]
        others = ", ".join(
            f"{value:.3f} at {share:.0%}" for share, value in errors.drop(-1.0).items()
        )
        flips = f"; with simulated votes flipped, {others}" if others else ""
        findings.append(f"{method}'s MAE is {errors[-1.0]:.3f} without votes{flips}.")
    means["Flipped"] = means["Flipped"].astype(object).where(means["Flipped"] >= 0, "no votes")
    note = "Mean and standard deviation over the folds. At 0.5 the votes are random."
    table = Table.of("Error by the share of flipped votes", means, note)
    caption = "MAE as simulated votes are flipped. Dashed lines are the same methods without votes."
    errors, contrasts = scores[scores["measure"] == "mae"], []
    for (_, method), rows in errors.groupby(["dataset", "method"], sort=False):
        for share, flipped in rows[rows["flipped"] >= 0].groupby("flipped", sort=False):
            name = f"{method} with {share:.0%} of the simulated votes flipped against no votes"
            contrasts.append(contrast(results, name, flipped, rows[rows["flipped"] < 0]))
    verdict, tests = judge(contrasts, MEASURES["mae"])
    tables = {"noise": table, "noise_tests": tests}
    return Summary("Noisy votes", findings, tables, {"noise": caption}, verdict=verdict)
