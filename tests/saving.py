"""Save a table in each format, with other libraries than those that read it, and read it back."""

import json

import numpy as np
import pandas as pd
import xlwt

from ordcore.api.keywords import as_options
from ordcore.grading.rank.reading import read_voted_items
from ordcore.grading.reading import read_project

FORMATS = ["csv", "tsv", "xlsx", "xls", "ods", "parquet", "jsonl", "json", "DataFrame"]


def written(folder, content, name="file.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def saved(table, folder, form, name="table"):
    """The file's path; or for the form "DataFrame", the table itself."""
    path = folder / f"{name}.{form}"
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    if form == "DataFrame":
        return table
    if form == "parquet":
        table.to_parquet(path, index=False)
    elif form in ("csv", "tsv"):
        table.to_csv(path, index=False, sep="," if form == "csv" else "\t")
    elif form == "jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif form == "json":
        path.write_text(json.dumps(rows, indent=1, ensure_ascii=False), encoding="utf-8")
    elif form == "xls":
        book = xlwt.Workbook()
        sheet = book.add_sheet("Sheet1")
        for at, row in enumerate([list(table), *(each.values() for each in rows)]):
            for column, value in enumerate(row):
                sheet.write(at, column, value)
        book.save(path)
    else:
        table.to_excel(str(path), index=False)
    return path


def project_of(items, label=None, **keywords):
    return read_project(as_options(items, label=label, **keywords))


def voted_items_of(votes, items=None, **keywords):
    return read_voted_items(as_options(items, comparisons=votes, **keywords))


def votes_in(source, **keywords):
    """Each vote as "a>b" or "a=b", with the ids in the order of the file's sides."""
    voted = voted_items_of(source, **keywords)
    ids, votes = np.array(voted.items.ids, object), voted.votes
    signs = np.array(["<", "=", ">"], object)[votes.outcome + 1]
    return list(ids[votes.first] + signs + ids[votes.second])


def frame(text):
    """From lines of cells with commas between them."""
    header, *rows = (line.split(",") for line in text.split())
    return pd.DataFrame(rows, columns=header)
