import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet
import pytest

from dfdt.errors import UserError

COLUMNS = {"level": [1.5, None, -3], "mode": ["it's on", "off", None], "door": [1, 0, 1]}
LABELS = ["ok", None, "fault"]
CSV = b"level,mode,door,state\n1.5,it's on,1,ok\n,off,0,\n-3,,1,fault\n"
ARFF_HEADER = """% a comment
@RELATION 'a pump'

@attribute level REAL
@attribute 'mode' {off, 'it\\'s on',
    unused}
@attribute door {0,1} % another
@attribute state{ok,fault}
@data
"""
ARFF = ARFF_HEADER + "1.5,'it\\'s on',1,ok\n% more\n?,off,0,?\n\n-3, ?, 1, \"fault\"\n"
RECORDS = [
    {"level": 1.5, "mode": "it's on", "door": True, "state": "ok"},
    {"door": False, "mode": "off"},
    {"level": -3, "mode": None, "door": True, "state": "fault"},
]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parquet(table):
    file = io.BytesIO()
    pyarrow.parquet.write_table(table, file, row_group_size=2)
    return file.getvalue()


def zipped(content, names=("data",)):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return file.getvalue()


FORMATS = {
    "csv": CSV,
    "arff": ARFF.encode(),
    "jsonl": jsonl(RECORDS).encode(),
    "parquet": parquet(pa.Table.from_pylist(RECORDS)),
}
PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda content: pa.compress(content, "zstd", asbytes=True),
    "lz4": lambda content: pa.compress(content, "lz4", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("pack", [bytes, *PACKERS.values()], ids=["plain", *PACKERS])
@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_rows(read, form, pack):
    table = read(pack(FORMATS[form]))
    assert (table.columns, table.labels) == (COLUMNS, LABELS)
    assert table.kinds == {"level": "numeric", "mode": "nominal", "door": "flag"}


def test_concatenated_gzip_files_are_read_whole(read):
    assert read(gzip.compress(CSV) + gzip.compress(b"4,off,0,ok\n")).rows == 4


@pytest.mark.parametrize("packer", PACKERS)
def test_a_cut_archive_is_refused(read, packer):
    with pytest.raises(UserError, match="cut short"):
        read(PACKERS[packer](CSV + b"4,off,0,ok\n" * 999)[:-12])


def test_arff_keeps_its_declared_order_and_unused_values(read):
    schema = read(ARFF).schema
    assert schema.features[1].categories.names == ["off", "it's on", "unused"]
    assert schema.classes.names == ["ok", "fault"]


def test_arff_as_moa_writes_it(read, small_blocks):
    table = read(ARFF_HEADER + "\n" + "0.25,off,1,fault,\n?,unused,0,ok,\n" * 500)
    assert table.columns["level"] == [0.25, None] * 500
    assert table.labels == ["fault", "ok"] * 500


def test_sparse_arff_leaves_out_zeros_and_first_categories(read):
    table = read(ARFF_HEADER + "{0 2.5, 3 fault}\n{1 'it\\'s on',2 1}\n{}\n")
    assert table.columns == {
        "level": [2.5, 0, 0],
        "mode": ["off", "it's on", "off"],
        "door": [0, 1, 0],
    }
    assert table.labels == ["fault", "ok", "ok"]


def test_arff_with_spaces_for_commas_and_escapes(read):
    text = (
        "@relation r\n@attribute 'x %' real\n@attribute y {'a,\\nb' c}\n@data\n5 c\n6\t'a,\\nb'\n"
    )
    table = read(text)
    assert (table.columns, table.labels) == ({"x %": [5, 6]}, ["c", "a,\nb"])


def test_a_numeric_arff_label_is_a_quantity(read):
    text = "@relation r\n@attribute x real\n@attribute y integer\n@data\n5,1\n6,2\n"
    assert read(text).schema.task == "regress"
    assert read(text, task="classify").labels == ["1", "2"]


def test_nested_json_becomes_columns_and_the_first_row_may_lack_some(read):
    table = read(jsonl([{"y": "a"}, {"accel": {"x": 2}, "bins": [3, 4], "y": "b"}]))
    assert table.columns == {"accel.x": [None, 2], "bins.0": [None, 3], "bins.1": [None, 4]}
    assert table.labels == ["a", "b"]


def test_a_json_key_that_comes_late_is_not_lost(read, small_blocks):
    with pytest.raises(UserError, match="line 1001: 'z'"):
        read(jsonl([{"x": 2, "y": 1}] * 1000 + [{"x": 2, "z": 5, "y": 1}]))


def test_parquet_types_and_a_pandas_index(read):
    columns = {
        "at": [datetime(2024, 1, day) for day in (1, 2, 3)],
        "mode": pa.array(["b", None, "b"]).dictionary_encode(),
        "accel": [{"x": 2}, {"x": 3}, {"x": None}],
        "spectrum": [[1], [2], [3]],
        "y": [1.0, None, 2.0],
        "__index_level_0__": [4, 7, 9],
    }
    metadata = {"pandas": json.dumps({"index_columns": ["__index_level_0__"]})}
    table = read(parquet(pa.table(columns, metadata=metadata)))
    assert table.columns == {"mode": ["b", None, "b"], "accel.x": [2, 3, None]}
    assert table.labels == ["1", None, "2"]
    assert "'spectrum'" in table.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF_HEADER + "1,off,0,ok\n1,off,0,broken\n", "line 11, column 'state': 'broken'"),
        (ARFF_HEADER + "high,off,0,ok\n", "line 10, column 'level'"),
        (ARFF_HEADER + "1,off,0\n", "line 10: it has 3 values"),
        (ARFF_HEADER + "{4 1}\n", "line 10: write a sparse row"),
        (ARFF_HEADER + "1,off,0,ok,{3}\n", "weights"),
        (ARFF_HEADER.replace("@data", ""), "@data"),
        (jsonl(RECORDS) + '{"level": 1\n', "line 4: it is not a JSON object"),
        (jsonl([*RECORDS, {"level": "high"}]), "line 4, column 'level'"),
        (jsonl([{"x": "\ud800", "y": 1}]), "line 1"),
        (json.dumps(RECORDS, indent=1), "one whole object on each line"),
        (FORMATS["parquet"][:-20], "cut short"),
        (zipped(CSV, ["README.md", ".hidden"]), "no data file"),
        (zipped(zipped(CSV, ["a", "b"])), "a zip in an archive"),
        (zipped(b"", ["[Content_Types].xml"]), "Save the sheet as CSV"),
    ],
    ids=lambda value: None if len(value) < 40 else "file",
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_reading_text_does_not_wait_for_pandas_to_load(tmp_path):
    (tmp_path / "walk.csv").write_text("x,y\n" + "1.5,2\n?,3.5\nbusy\n" + "2.5,\n" * 50)
    (tmp_path / "run.json").write_text(jsonl([{"x": 1.5, "y": 2.5}]))
    script = (
        "import sys, dfdt.data\n"
        "with dfdt.data.open_table(sys.argv[1]) as it: print(it.rows, 'pandas' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "53 False\n"
    )


def test_published_files_load_unedited(read, shared_data):
    thyroid = read(shared_data / "as-published/hypothyroid.arff")
    assert (thyroid.rows, len(thyroid.columns), thyroid.labels[0]) == (3772, 29, "negative")

    ozone, clean = (
        read(shared_data / "as-published/eighthr.data"),
        read(shared_data / "ozone.csv.gz"),
    )
    assert list(ozone.columns.values()) == list(clean.columns.values())
    assert ozone.labels == clean.labels

    air = read(shared_data / "as-published/AirQualityUCI.csv", label="CO(GT)", missing=("-200",))
    assert (air.rows, len(air.columns), air.labels[:2]) == (9357, 12, [2.6, 2])
    assert all(-200 not in values for values in [air.labels, *air.columns.values()])
