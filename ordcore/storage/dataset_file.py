"""The file in which a run keeps a dataset."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ordcore.core.distinct import distinct_values
from ordcore.core.files import pack, under, unpack
from ordcore.data.grades import Grades
from ordcore.data.items import Items
from ordcore.data.marks import Marks
from ordcore.data.votes import Comparisons
from ordcore.datasets.dataset import Dataset, Partitions, Series
from ordcore.features.encoding import RawFeatures
from ordcore.storage.blocks import restored_blocks, stored_blocks
from ordcore.storage.earlier.datasets import earlier_dataset

FORMAT = 4


def dataset_bytes(dataset: Dataset) -> bytes:
    features = [*dataset.features, *(dataset.privileged or [])]
    blocks, arrays = stored_blocks([block for block, _ in features])
    arrays |= {f"values/{at}": values for at, (_, values) in enumerate(features)}
    parts: dict[str, Any] = {"position": dataset.grades.position}
    tables = {"marks": dataset.marks, "series": dataset.series, "partitions": dataset.partitions}
    for name, table in tables.items():
        parts |= {f"{name}/{key}": each for key, each in (table._asdict() if table else {}).items()}
    if dataset.votes is not None:
        parts |= {f"votes/{name}": each for name, each in dataset.votes.columns.items()}
        parts |= {f"extra/{at}": each for at, each in enumerate(dataset.votes.extra.values())}
    arrays |= {name: each for name, each in parts.items() if each is not None}
    # A column of text is stored as its distinct cells, and the number of each row's.
    texts = {}
    for name in [name for name, each in arrays.items() if each.dtype == object]:
        firsts, codes = distinct_values(arrays[name].tolist())
        texts[name], arrays[name] = arrays[name][firsts].tolist(), codes
    meta = {
        "items": asdict(dataset.items),
        "scale": dataset.grades.scale,
        "blocks": blocks,
        # The blocks after these are privileged.
        "n_ordinary": len(dataset.features.blocks),
        "texts": texts,
        "extra": list(dataset.votes.extra) if dataset.votes else [],
        "notes": dataset.notes,
        "warnings": dataset.warnings,
    }
    return pack("dataset", FORMAT, meta, arrays)


def read_dataset_file(path: Path) -> Dataset:
    meta, arrays = unpack(path, "dataset", FORMAT)
    if meta["format"] < FORMAT:
        return earlier_dataset(meta, arrays)
    arrays |= {name: np.array(cells, object)[arrays[name]] for name, cells in meta["texts"].items()}
    items, blocks = Items(**meta["items"]), restored_blocks(meta["blocks"], arrays)
    values = [arrays[f"values/{at}"] for at in range(len(blocks))]
    marks, votes, series, partitions = (
        under(name, arrays) for name in ("marks", "votes", "series", "partitions")
    )
    extra = {name: arrays[f"extra/{at}"] for at, name in enumerate(meta["extra"])}
    n = meta["n_ordinary"]
    return Dataset(
        items,
        Grades(meta["scale"], arrays["position"]),
        RawFeatures(blocks[:n], values[:n], len(items)),
        Marks(**marks) if marks else None,
        items.voted_on(Comparisons.unchecked(**votes, extra=extra)) if votes else None,
        RawFeatures(blocks[n:], values[n:], len(items)) if blocks[n:] else None,
        Series(**series) if series else None,
        Partitions(**partitions) if partitions else None,
        meta["notes"],
        meta["warnings"],
    )
