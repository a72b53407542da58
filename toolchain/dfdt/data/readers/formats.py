"""Opens a file or standard input. Content tells the format, so names and pipes need not."""

import io
import lzma
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from dfdt.data.hints import Hints
from dfdt.data.readers.arff import is_arff, read_arff
from dfdt.data.readers.blocks import read_blocks
from dfdt.data.readers.jsonl import is_json, read_jsonl
from dfdt.data.readers.log import read_log
from dfdt.data.source import Source
from dfdt.errors import UserError, is_out_of_memory

STDIN = Path("-")
_ARROW_CODECS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    **{b"BZh%d" % level: "bz2" for level in range(1, 10)},
}
_SPREADSHEET = "it is a spreadsheet workbook. Save the sheet as CSV."
_DAMAGE = (pa.ArrowException, lzma.LZMAError, zipfile.BadZipFile, zlib.error, EOFError, OSError)


@contextmanager
def open_source(path: Path, hints: Hints) -> Iterator[Source]:
    with ExitStack() as stack:
        stream: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
        try:
            yield _read(_unpacked(stream, stack), hints, stack)
        except UnicodeError:
            raise UserError(
                f"it is not {hints.encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name its "
                "encoding, such as --encoding cp1252 or --encoding utf-16."
            ) from None
        except _DAMAGE as error:
            if is_out_of_memory(error):
                raise MemoryError from error
            if getattr(error, "errno", None):  # the system's own, such as a full disk
                raise
            raise UserError(f"it is damaged or cut short ({error}). Get a new copy.") from None


def _unpacked(stream: io.BufferedReader, stack: ExitStack) -> io.BufferedReader:
    magic = stream.peek(8)
    inner: Any
    if codec := next((_ARROW_CODECS[key] for key in _ARROW_CODECS if magic.startswith(key)), None):
        inner = pa.CompressedInputStream(stream, codec)
    elif magic.startswith(b"\xfd7zXZ"):
        inner = stack.enter_context(lzma.open(stream))  # noqa: SIM115
    elif magic.startswith(b"PK\x03\x04"):
        inner = _only_member(zipfile.ZipFile(_seekable(stream, stack)))
    else:
        return stream
    return stack.enter_context(io.BufferedReader(inner))


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    names = [name for name in names if not name.endswith("/")]
    if {"[Content_Types].xml", "content.xml"} & set(names):
        raise UserError(_SPREADSHEET)
    if len(names) != 1:
        raise UserError(f"the archive holds {len(names)} files. Unpack it and give one of them.")
    try:
        return archive.open(names[0])
    except RuntimeError:
        raise UserError("the archive is encrypted or oddly compressed. Unpack it first.") from None


def _seekable(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    if stream.seekable():
        return stream
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return copy


def _read(stream: io.BufferedReader, hints: Hints, stack: ExitStack) -> Source:
    magic = stream.peek(8)
    if magic.startswith(b"PAR1\x15"):
        from dfdt.data.readers.parquet import read_parquet  # slow to import

        return read_parquet(_seekable(stream, stack))
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(_SPREADSHEET)

    text = io.TextIOWrapper(stream, hints.encoding or "utf-8-sig", "surrogateescape")
    stack.callback(text.detach)  # or it would close standard input
    after_skipped = hints.skip_lines + 1
    blocks = (block.from_line(after_skipped) for block in read_blocks(text))
    head = next((block for block in blocks if block.text.strip()), None)
    if head is None:
        raise UserError("it is empty. Give a file with data in it.")
    if is_arff(head) or is_json(head):
        head.text.encode()  # only a log may have bytes that are not text
    if is_arff(head):
        return read_arff(head, blocks, hints)
    return read_jsonl(head, blocks) if is_json(head) else read_log(head, blocks, hints)
