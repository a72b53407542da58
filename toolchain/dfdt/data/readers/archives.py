"""Zips, which are read where they lie and never unpacked."""

import os
import re
import zipfile
from typing import IO

from dfdt.errors import UserError
from dfdt.inputs import is_passed_over

# Logs shrink about tenfold. Only a zip past both of these is taken for a bomb.
MAX_RATIO, ANY_RATIO_BYTES = 200, 1 << 24


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return bool({"[Content_Types].xml", "content.xml"} & set(archive.namelist()))


def refuse_bomb(archive: zipfile.ZipFile) -> None:
    """The sizes that entries declare can be trusted, for `zipfile` reads no further."""
    assert archive.fp
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > max(ANY_RATIO_BYTES, MAX_RATIO * archive.fp.seek(0, os.SEEK_END)):
        raise UserError(
            f"it would unpack to {unpacked:,} bytes, over {MAX_RATIO} times its size. If it "
            "really is data, unpack it and give the folder."
        )


def data_entries(archive: zipfile.ZipFile, passed: list[str]) -> list[zipfile.ZipInfo]:
    """The names of the others are added to `passed`."""
    refuse_bomb(archive)
    entries, others = [], {}
    for entry in archive.infolist():
        parts = [part for part in re.split(r"[/\\]", entry.filename) if part.strip(".")]
        if other := next(filter(is_passed_over, parts), None):
            others[other] = True
        elif entry.file_size:
            entries.append(entry)
        elif not entry.is_dir():
            others[entry.filename] = True
    passed += others
    return entries


def open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(entry)
    except RuntimeError:
        raise UserError("the archive is encrypted or oddly compressed. Unpack it first.") from None
