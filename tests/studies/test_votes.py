"""The study of real votes: its baseline, its thinning, and its downloads."""

import numpy as np
import pandas as pd
import pytest
from commands import Lab
from problems import MIRROR, needs_mirror, patients, table_of

from benchmarks import simulated
from ordcore import Comparisons, open_results
from ordcore.core.errors import InputError
from ordcore.datasets import catalogue, catalogue_votes, user_table
from ordcore.pipeline.config.loading import load_config
from ordcore.studies.registry import STUDIES
from ordcore.studies.votes.jobs import jobs
from ordcore.studies.votes.protocol import thinned


def test_items_without_features_are_thinned_and_scored_against_the_baseline(tmp_path):
    section = {"folder": ".", "datasets": ["summaries"], "methods": ["FUSION", "BT"], "draws": 2}
    section |= {"held_out": 0, "thin": [2], "labels_for": {"summaries": 20}}
    lab = Lab.new(tmp_path, {"studies": ["votes"], "votes": section})
    problem = simulated.plain_votes(np.random.default_rng(0))
    items = pd.DataFrame({"item": range(150), "target": problem.grade})
    items.to_csv(lab.folder / "summaries_items.csv", index=False)
    votes = problem.votes
    choice = np.where(votes.outcome > 0, "a", "b")
    pairs = pd.DataFrame({"item_a": votes.first, "item_b": votes.second, "choice": choice})
    pairs.to_csv(lab.folder / "summaries_pairs.csv", index=False)
    assert "times that of BT" in lab.run().output
    scores = pd.read_csv(lab.out / "scores.csv").query("measure == 'mae'")
    means = scores.pivot_table("value", "n_comparisons", "method")
    assert means.index.tolist() == [0, 300, 1500] and (means.diff().iloc[1:] < 0).all(axis=None)
    assert scores.query("votes_per_item == 2")["n_comparisons"].tolist() == [300] * 4
    ratios = pd.read_csv(lab.out / "tables/votes_baseline.csv")["Ratio"]
    assert ratios.tolist() == pytest.approx((means["FUSION"] / means["BT"])[[1500, 300]].tolist())
    assert pd.read_csv(lab.out / "tables/votes_ranges.csv")["Held"].min() > 0.85
    results = open_results(lab.out)
    rows = results.predictions(method="BT").query(
        "fold == 0 and n_comparisons == 1500 and tuned_on == 'mae'"
    )
    model = results.model("votes", "summaries", "BT", 0, n_comparisons=1500)
    assert model.predict(rows[["item"]], rows["item"]).tolist() == rows["predicted"].tolist()


def test_a_proxys_votes_are_not_thinned_and_the_ranges_stand_beside_the_error(tmp_path):
    section = {"folder": ".", "datasets": ["own"], "methods": ["FUSION"], "draws": 2, "labels": 20}
    section |= {"held_out": 0, "thin": [1], "columns": {"own": {"proxy": ["machine"]}}}
    lab = Lab.new(tmp_path, {"studies": ["votes"], "votes": section})
    problem = simulated.plain_votes(np.random.default_rng(0))
    items = pd.DataFrame({"item": range(150), "target": problem.grade})
    items.to_csv(lab.folder / "own_items.csv", index=False)
    votes, choice = problem.votes, pd.Series(np.where(problem.votes.outcome > 0, "a", "b"))
    pairs = pd.DataFrame(
        {"item_a": votes.first, "item_b": votes.second, "choice": choice[:300]}, choice.index
    )
    # The machine is reversed, which would spoil the votes if they were pooled.
    pairs["machine"] = choice.map({"a": "b", "b": "a"})
    pairs.to_csv(lab.folder / "own_pairs.csv", index=False)
    assert "(with votes; 90% ranges held" in lab.run().output
    assert set(pd.read_csv(lab.out / "scores.csv")["n_comparisons"]) == {0, 1650, 1800}
    table = pd.read_csv(lab.out / "tables/votes.csv").set_index("Votes")
    assert table["MAE"]["1 vote an item"] < 0.6 * table["MAE"]["labels alone"]
    assert table["Held"].between(0.85, 1).all()


def test_near_copies_are_refused_only_if_they_can_be_held_out_apart(tmp_path):
    items = patients().rename(columns={"grade": "target"}).rename_axis("item")
    items.assign(row=items.index).to_csv(tmp_path / "own_items.csv")
    pairs = pd.DataFrame({"winner": range(199), "loser": range(1, 200)})
    pairs.to_csv(tmp_path / "own_pairs.csv", index=False)

    def warnings(held_out, **columns):
        section = {"folder": str(tmp_path), "datasets": ["own"], "held_out": held_out}
        section["columns"] = {"own": columns}
        source = jobs(load_config(STUDIES, None, [], {"votes": section})).trainings[0].split.source
        return user_table.load(source.entry, sorted(tmp_path.glob("own_*.csv"))).warnings

    with pytest.raises(InputError, match=r"near copies.*`groups`"):
        warnings(0.25, ignore=["patient", "row"])
    assert "near copies" in warnings(0, ignore=["patient", "row"])[0]
    assert not warnings(0.25, groups="patient", ignore=["row"])
    assert not warnings(0.25, groups="row", ignore=["patient"])


def test_thinning_treats_a_count_as_that_many_votes():
    rows = np.arange(3)
    votes = Comparisons(np.zeros((4, 1)), rows, rows + 1, weight=[900, 0, 100], rater=rows)
    kept = thinned(votes, 200, np.random.default_rng(0))
    assert kept.first.tolist() == [0, 2] and kept.weight.sum() == pytest.approx(200)
    assert kept.weight[0] == pytest.approx(180, abs=12)


def test_the_preset_downloads_pinned_files_and_a_method_of_ones_own_may_be_called_bt():
    sources = [each.split.source for each in jobs(load_config(STUDIES, "votes")).trainings]
    assert {source.name for source in sources} == catalogue.voted().keys()
    assert all(len(file.sha256) == 64 for source in sources for file in source.files)
    own = {"estimator": "sklearn.ensemble.BaggingClassifier"}
    config = load_config(STUDIES, None, [], {"methods": {"BT": own}})
    assert "comparisons" not in config["methods"]["BT"]


def test_each_reader_says_who_won(tmp_path):
    def read(name, *texts):
        for at, text in enumerate(texts):
            (tmp_path / str(at)).write_text(text)
        data = catalogue_votes.load(
            {"reader": name}, [tmp_path / str(at) for at in range(len(texts))]
        )
        scale, position = data.grades.scale, data.grades.position
        return scale, position[data.votes.first].tolist(), position[data.votes.second].tolist()

    assert read("reading_level", "1 3\n2 9", "7 2 1\n7 1 1\n") == (["3", "9"], [1], [0])
    head = "observer,scene,dist_type1,dist_level1,dist_type2,dist_level2,selected\n"
    assert read("lightfield", head + "o,Car,DQ,4,DQ,17,1\n") == (["0", "1"], [1], [0])
    marks = "annotator,document,system,score\n0,d,p,2\n1,d,p,3\n0,d,q,6\n"
    ranks = "annotator,document,system,rank\n5,d,p,1\n5,d,q,0\n"
    assert read("summaries", marks, ranks) == (["3", "6"], [1], [0])


@needs_mirror
@pytest.mark.parametrize("name", catalogue.voted())
def test_a_download_gives_the_same_items_and_votes_as_its_tables(name):
    tables = [MIRROR.parent / f"{name}_{part}.csv" for part in ("items", "pairs")]
    if not tables[0].exists():
        pytest.skip("the mirror's parent folder has no tables of the real votes")
    entry = catalogue.voted()[name]
    ignored = {"ignore": ["group"]} if name == "summaries" else {}
    ours = catalogue_votes.load(entry, [MIRROR / file for file in entry["files"]])
    theirs = user_table.load(
        {"id": "item", "target": "target", "is_for_votes_study": True} | ignored, tables
    )

    def content(data):
        ids, votes = np.array(data.items.ids), data.votes
        sides = np.where(
            votes.outcome > 0, [votes.first, votes.second], [votes.second, votes.first]
        )
        return dict(zip(ids, data.grades.position, strict=True)), sorted(map(tuple, ids[sides.T]))

    assert content(ours) == content(theirs) and table_of(ours).shape == table_of(theirs).shape
