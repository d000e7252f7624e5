"""Cut a user's data down for an archive: only the columns that were used, and raters by number.

Each smaller table is read back, and must give the very dataset that the whole one gives.
"""

import csv
import io
import json
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ordcore.core.errors import InputError
from ordcore.core.files import pack, unpack
from ordcore.datasets import user_partitions, user_table
from ordcore.datasets.dataset import Dataset
from ordcore.datasets.partition_files import bundle, unbundled
from ordcore.datasets.sources import Content
from ordcore.features.reading import columns_of
from ordcore.inputs.marks import marks_file_columns
from ordcore.inputs.options import listed
from ordcore.inputs.roles import read_item_sheet
from ordcore.inputs.tables.columns import group_form
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, folded
from ordcore.inputs.void_rows import status_column
from ordcore.inputs.votes.context import prompt_column
from ordcore.inputs.votes.layouts import find_layout, read_vote_table
from ordcore.inputs.votes.question_sheets import ROUND, SAVED, is_question_sheet
from ordcore.inputs.votes.stated import stated_layout
from ordcore.pipeline.fits.fit import data_hash
from ordcore.pipeline.layout import rule_of, scores_file
from ordcore.pipeline.provenance.finished import FinishedRun
from ordcore.storage import dataset_file

RATER_KEYS = {"drop_rater", "proxy"}
USERS_LOADERS = ("table", "votes", "partitions")
# The keys of a dataset's entry that name columns of its table, other than those to ignore.
COLUMN_KEYS = (
    *("target", "id", "groups", "numeric", "categorical", "text", "images", "privileged"),
    *("control", "cohort"),
)


@dataclass
class CutTable:
    """The user's `name` for a file, the columns that it keeps and loses, and its new content."""

    name: str
    kept: list[str]
    dropped: list[str]
    n_raters: int
    content: bytes
    suffix: str


@dataclass
class CutData:
    # The new content of files in the results folder.
    files: dict[str, bytes] = field(default_factory=dict)
    # For each dataset: its tables, in the order of its files; and the keys of its entry that
    # change, with None for one that goes.
    tables: dict[str, list[CutTable | None]] = field(default_factory=dict)
    entries: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The keys and values by which the entries named the headers that are now numbered.
    headers: list[tuple[str, Any]] = field(default_factory=list)


def cut_down(run: FinishedRun) -> CutData:
    cut = CutData()
    for job, record in run.records.items():
        params, name = record["params"], job.partition("/")[2]
        if rule_of(job) != "standardize" or params["loader"] not in USERS_LOADERS:
            continue
        raw = [file for file in record["inputs"] if file.startswith("work/raw/")]
        # A download is public already.
        is_own = [
            not run.records[f"download/{f.removeprefix('work/raw/')}"]["params"].get("url")
            for f in raw
        ]
        if params["entry"].get("format") == "orca" or not any(is_own):
            continue
        entry = params["entry"] | {
            "is_for_votes_study": params["loader"] == "votes",
            "allows_copies": True,
        }
        with unbundled(entry, [run.out / file for file in raw]) as files:
            try:
                cutter = _Cutter(entry, files, _pictures(run, name), is_own[0])
            except InputError as error:
                raise InputError(
                    f"Dataset {name} cannot be cut down to the columns that the study used: "
                    f"{error} To archive its files whole, add --raw-data."
                ) from None
            contents = [table.content if table else None for table in cutter.tables]
            if len(raw) < len(files):
                contents = [
                    bundle({f.name: c or b"" for f, c in zip(files, contents, strict=True)})
                ]
        cut.files |= {file: each for file, each in zip(raw, contents, strict=True) if each}
        cut.tables[name], cut.entries[name] = cutter.tables, cutter.changes
        cut.headers += cutter.headers
        for file in (f"work/data/{name}.npz", f"work/encoded/{name}.npz"):
            if file in run.hashes and (content := _without_unused_columns(run.out / file)):
                cut.files[file] = content
    for record in (each for job, each in run.records.items() if rule_of(job) == "statistics"):
        for method, scores in record["params"].get("reported", {}).items():
            rows = [[at, name, value] for name in scores for at, value in scores[name].items()]
            table = pd.DataFrame(rows, columns=["dataset", "measure", "value"])
            cut.files[f"work/raw/{scores_file(method)}"] = table.to_csv(index=False).encode()
    return cut


def without_named_raters(content: bytes, headers: Sequence[tuple[str, Any]]) -> bytes:
    """A record or the provenance, in which no dataset's entry names a rater or a grader."""

    def hidden(mapping: dict[str, Any]) -> dict[str, Any]:
        keys = [key for key in RATER_KEYS if isinstance(mapping.get(key), list)]
        keys += [key for key, value in headers if mapping.get(key) == value]
        return mapping | {key: ["withheld"] * len(listed(mapping[key])) for key in keys}

    changed = json.loads(content, object_hook=hidden)
    return content if changed == json.loads(content) else json.dumps(changed, indent=1).encode()


def changed_entry(entry: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in {**entry, **changes}.items() if value is not None}


class _Cutter:
    """Of one dataset. Its items' table is left whole, and is None, unless it `is_own`."""

    def __init__(
        self, entry: Mapping[str, Any], files: Sequence[Path], content: Content, is_own: bool
    ) -> None:
        load = user_partitions.load if "partitions" in entry else user_table.load
        self._entry, self._dataset = entry, load(entry, files, content)
        self._options, self._reader = user_table.reading_of(entry, files)
        # The number of each rater of the votes, by the form in which names are compared.
        self._numbers: dict[str, str] = {}
        n_item_files = len(files) if "partitions" in entry else 1
        others = list(files[n_item_files:])
        marks_file = others.pop() if "marks_file" in entry else None
        marks = self._marks_sheet(marks_file) if marks_file else None
        targets, self._choices = listed(entry.get("target")), list[str]()
        self._targets = targets if is_own and (marks or len(targets) > 1) else []
        # A grader may have both a column and rows of the marks, so all are numbered together.
        graders = marks[0].columns.get(marks[1].get("grader", ""), []) if marks else []
        self._graders = user_table.numbers_for([*self._targets, *graders], "grader")
        self.tables = [self._items(file) if is_own else None for file in files[:n_item_files]]
        self.tables += map(self._votes, others)
        if marks:
            sheet, columns = marks
            self.tables += [_table(sheet, columns.values(), columns.get("grader"), self._graders)]
        self.changes: dict[str, Any] = dict.fromkeys(
            ("ignore", "sheet", "encoding") if is_own else ()
        )
        self.headers: list[tuple[str, Any]] = []
        if self._targets:
            self.changes["target"] = [self._graders[name] for name in self._targets]
            self.headers.append(("target", entry["target"]))
        if self._choices:
            [key] = (key for key in entry["vote_columns"] if folded(key) == "choice")
            self.changes["vote_columns"] = entry["vote_columns"] | {key: self._choices}
            self.headers.append((key, entry["vote_columns"][key]))
        for key in RATER_KEYS & entry.keys():
            self.changes[key] = list(map(self._numbered, entry[key]))
        with tempfile.TemporaryDirectory(prefix="ordcore-") as folder:
            again = list(files)
            for at, table in enumerate(self.tables):
                if table:
                    again[at] = Path(folder, str(at))
                    again[at].write_bytes(table.content)
            smaller = load(changed_entry(entry, self.changes), again, content)
        if _summary(smaller) != _summary(self._dataset):
            raise InputError("the smaller tables would not give the same items and votes.")

    def _numbered(self, rater: str) -> str:
        """A later sitting is "NAME (2)". A proxy with a column of its own keeps that name."""
        name, bracket, sitting = folded(rater).rpartition(" (")
        of_sitting = (
            self._numbers[name] + bracket + sitting if name and name in self._numbers else rater
        )
        return self._numbers.get(folded(rater), of_sitting)

    def _items(self, file: Path) -> CutTable:
        sheet, dataset = (
            read_item_sheet(replace(self._options, items=file), self._reader),
            self._dataset,
        )
        blocks = [
            *dataset.features.blocks,
            *(dataset.privileged.blocks if dataset.privileged else []),
        ]
        used = [*columns_of(blocks), dataset.items.id_column]
        used += [name for key in COLUMN_KEYS for name in listed(self._entry.get(key))]
        if "partitions" in self._entry:
            used.append(user_table.naming_column(sheet, self._options))
        headers = {sheet.find(name): self._graders[name] for name in self._targets}
        return _table(sheet, (sheet.get(name) for name in used if name), headers=headers)

    def _votes(self, file: Path) -> CutTable:
        stated, name = (
            stated_layout(self._options.vote_columns),
            self._reader.name_of(file, "votes"),
        )
        sheet = read_vote_table(self._reader, file, stated, name)
        assert self._dataset.votes is not None
        # A question sheet repeats columns of the items, to show them to the raters.
        shown = {name for name in sheet.columns if re.fullmatch("[ab]: .*", name)}
        used = [
            *sheet.columns.keys() - self._dataset.votes.extra.keys() - shown,
            status_column(sheet),
            # These tell a rater's sittings apart, and the later of two answers.
            *(map(sheet.get, (ROUND, SAVED)) if is_question_sheet(sheet) else ()),
        ]
        roles = find_layout(sheet, stated).columns
        # A ranking is often called after its rater. Its items' group has to keep its name.
        group = roles.get("group") or sheet.get(self._dataset.items.group_column or "")
        labels = {name for role, name in roles.items() if role.startswith("ranking")}
        for label in labels - {roles.get("rater"), group}:
            numbers = user_table.numbers_for(sheet.columns[label], "ranking")
            sheet.columns[label] = [numbers[cell] for cell in sheet.columns[label]]
        prompt = prompt_column(sheet, find_layout(sheet, stated), self._options.cluster)
        if prompt and prompt not in (*roles.values(), group):
            forms = ["" if is_blank(cell) else group_form(cell) for cell in sheet.columns[prompt]]
            numbers = user_table.numbers_for(forms, "prompt")
            sheet.columns[prompt] = [numbers[form] for form in forms]
        numbers, headers = {}, {}
        if rater := roles.get("rater"):
            numbers = user_table.numbers_for(sheet.columns[rater], "rater")
            self._numbers = {folded(name): number for name, number in numbers.items()}
        # Several columns of choices are often called after their raters.
        if "choice" in (layout := find_layout(sheet, stated)).stated_roles and "choice 2" in roles:
            headers = {name: f"answer {at}" for at, name in enumerate(layout.all_of("choice"), 1)}
            self._choices = list(headers.values())
        return _table(sheet, used, rater, numbers, headers)

    def _marks_sheet(self, file: Path) -> tuple[Sheet, dict[str, str]]:
        options = replace(self._options, grades=file)
        return marks_file_columns(options, self._reader, self._dataset.items)


def _table(
    sheet: Sheet,
    used: Iterable[str | None],
    people: str | None = None,
    numbers: Mapping[str, str] = {},
    headers: Mapping[str, str] = {},
) -> CutTable:
    """The `numbers` replace the names in the column `people`, and `headers` those of columns."""
    wanted = set(used)
    columns = {name: cells for name, cells in sheet.columns.items() if name in wanted}
    if people:
        columns[people] = [numbers[cell] for cell in columns[people]]
    dropped = [name for name in sheet.columns if name not in columns]
    n_people = len(headers) + len(set(columns[people] if people else ()) - {""})
    columns = {headers.get(name, name): cells for name, cells in columns.items()}
    sheet = replace(sheet, orders={headers.get(name, name): o for name, o in sheet.orders.items()})
    return CutTable(sheet.name, list(columns), dropped, n_people, *_written(sheet, columns))


def _summary(dataset: Dataset) -> str:
    """A hash of all that a study uses."""
    votes = dataset.votes and dataset.votes.changed(line=None, extra={})
    features = [dataset.features.values, dataset.privileged and dataset.privileged.values]
    graded = [dataset.grades.scale, dataset.grades.position, dataset.group, dataset.marks]
    return data_hash([features, graded, votes, dataset.series, dataset.partitions])


def _written(sheet: Sheet, columns: Mapping[str, list[str]]) -> tuple[bytes, str]:
    """The content and the suffix. Only Parquet can say that a column's categories have an order."""
    if ordered := sheet.orders.keys() & columns.keys():
        frame = pd.DataFrame(columns).replace("", None)
        for name in ordered:
            frame[name] = pd.Categorical(frame[name], sheet.orders[name], ordered=True)
        return frame.to_parquet(index=False), ".parquet"
    # Lines end in \r\n, or Python 3.11 would not quote a cell that has a \r.
    writer = csv.writer(text := io.StringIO(), delimiter=sheet.delimiter or ",")
    writer.writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue().encode(), ".csv"


def _pictures(run: FinishedRun, dataset: str) -> Content:
    encoding = run.records.get(f"encode/{dataset}")
    tables = encoding.get("pictures", []) if encoding else []
    places = ([run.out / folder for folder in table["folders"]] for table in tables)
    return Content({}, [str(next(filter(Path.is_dir, each), each[0])) for each in places])


def _without_unused_columns(file: Path) -> bytes | None:
    """The run's own file of a dataset. None if it has no other columns of the votes."""
    meta, arrays = unpack(file, "dataset", dataset_file.FORMAT)
    if not meta.get("extra"):
        return None
    texts = {name: cells for name, cells in meta["texts"].items() if not name.startswith("extra/")}
    arrays = {name: array for name, array in arrays.items() if not name.startswith("extra/")}
    return pack("dataset", meta["format"], meta | {"texts": texts, "extra": []}, arrays)
