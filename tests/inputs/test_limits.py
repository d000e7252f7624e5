"""A small file that would unpack to more than memory holds is refused, under a cap of 2 GiB."""

import resource
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from commands import ordcore
from problems import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="macOS does not cap memory")


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


def with_zeros(source, path, member, size):
    """A copy of a zip archive, with a further member of `size` bytes."""
    with (
        zipfile.ZipFile(source) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name))
        with new.open(member, "w", force_zip64=True) as file:
            for _ in range(size // 2**24):
                file.write(bytes(2**24))


def many_rows(path):
    pq.write_table(pa.table({"grade": pa.nulls(20_000_000, pa.int8())}), path)


def one_text_in_every_row(path):
    texts = pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), ["x" * 2**19])
    pq.write_table(pa.table({"grade": texts}), path, store_schema=False)


def deep_parquet(path):
    value = 1
    for _ in range(45):
        value = {"inner": value}
    pq.write_table(pa.table({"grade": [value]}), path, store_schema=False)


def deep_json(path):
    path.write_text('{"grade": ' + "[" * 100_000 + "]" * 100_000 + "}")


def new_field_on_every_line(path):
    path.write_text("".join(f'{{"field {at}": 1}}\n' for at in range(200_000)))


def large_json(path):
    with path.open("wb") as file:
        file.write(b'{"grade": 1}\n')
        file.truncate(2**28 + 1)


def repeated_ods_cell(path):
    pd.DataFrame({"grade": [1]}).to_excel(path.with_suffix(".ods"), index=False, engine="odf")
    with zipfile.ZipFile(path.with_suffix(".ods")) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(
                b"<table:table-row", b'<table:table-row table:number-rows-repeated="500000"'
            )
            repeated = b'<table:table-cell table:number-columns-repeated="16000"'
            new.writestr(name, content.replace(b"<table:table-cell", repeated))


def far_xls_cell(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    sheet.write(0, 0, "grade")
    sheet.write(65_535, 255, "x")
    book.save(path)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (many_rows, "the limit is 10,000,000"),
        (one_text_in_every_row, "the limit of 512 MiB"),
        (deep_parquet, "the limit of 20 levels"),
        (deep_json, "the limit of 20 levels"),
        (new_field_on_every_line, "the limit of 10,000,000 cells"),
        (large_json, "the limit for JSON, 256 MiB"),
        (repeated_ods_cell, "the limit of 10,000,000 cells"),
        (far_xls_cell, "the limit of 10,000,000 cells"),
    ],
)
def test_a_table(tmp_path, write, message):
    write(tmp_path / "items")
    line = "grade items --label grade --out out.csv"
    assert message in ordcore(*line.split(), cwd=tmp_path, status=2, preexec_fn=cap_memory).stderr


def test_an_array(tmp_path):
    (tmp_path / "items.csv").write_text("id,grade\na,1\nb,2\n")
    np.lib.format.open_memmap(tmp_path / "wide.npy", "w+", np.float32, (200_000, 8192)).flush()
    line = "grade items.csv --label grade --features wide.npy --out out.csv"
    told = ordcore(*line.split(), cwd=tmp_path, status=2, preexec_fn=cap_memory).stderr
    assert "the limit of 268,435,456 numbers" in told


def test_a_model_file(tmp_path):
    with_zeros(ROOT / "tests/samples/model-1-POM-R.ordcore", tmp_path / "model", "more.npy", 2**31)
    line = "predict model items.csv --out out.csv"
    told = ordcore(*line.split(), cwd=tmp_path, status=2, preexec_fn=cap_memory).stderr
    assert "would unpack to 2,048 MiB. The limit is 512 MiB" in told
