"""Edge Impulse's exports: a recording in each file, whose label is in the file's name."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from dfdt.data.readers.blocks import Block
from dfdt.data.source import Chunk, Source, column_names
from dfdt.errors import UserError
from dfdt.text import counted

MAX_CHARACTERS = 1 << 27
_OPENING = re.compile(r'\s*\{\s*"(protected|signature|payload)"')


def is_edge_impulse(head: Block) -> bool:
    return bool(_OPENING.match(head.text)) and '"interval_ms"' in head.text


def read_edge_impulse(head: Block, rest: Iterator[Block]) -> Source:
    texts, size = [], 0
    for block in chain([head], rest):
        texts.append(block.text)
        if (size := size + len(block.text)) > MAX_CHARACTERS:
            raise UserError(f"it is over {MAX_CHARACTERS:,} characters. Export it as CSV.")
    try:
        payload = json.loads("".join(texts), parse_float=str, parse_int=str)["payload"]
        names = column_names(sensor["name"] for sensor in payload["sensors"])
        "".join(names).encode()  # half of a surrogate pair is valid JSON, but is not text
        interval = float(payload["interval_ms"])
        samples = [each if isinstance(each, list) else [each] for each in payload["values"]]
        rows = [["" if value is None else str(value) for value in each] for each in samples]
        chunk = Chunk.from_rows(_checked(rows, len(names)), range(1, len(rows) + 1))
    except UserError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise UserError(
            "it starts as Edge Impulse's JSON does, but is not one whole object whose payload has "
            "sensors, interval_ms and values. Export it again."
        ) from None
    rate = _rate(interval)
    return Source(names, lambda _: iter([chunk]), place="sample", sample_rate=rate, has_label=False)


def _checked(rows: list[list[str]], sensors: int) -> list[list[str]]:
    for number, row in enumerate(rows, 1):
        if len(row) != sensors:
            counts = f"{counted(len(row), 'value')} for {counted(sensors, 'sensor')}"
            raise UserError(f"sample {number}: it has {counts}. Mend it, or export it again.")
    return rows


def has_only_sensors(names: list[str]) -> bool:
    """Whether a CSV's columns are an export's, such as timestamp, accX, accY and accZ."""
    is_timed = names[:1] == ["timestamp"]
    return is_timed and bool(re.search(r"(?i),([^,]+)x,\1y,\1z$", ",".join(["", *names[-3:]])))


def rate_of_csv(path: Path, names: list[str], chunk: Chunk) -> float | None:
    """Its `timestamp` counts milliseconds from 0. Only an export's names tell it from others."""
    is_exported = path.parent.name in ("training", "testing") or path.name.count(".") > 1
    if not is_exported or names[0] != "timestamp" or len(chunk.lines) < 2:
        return None
    try:
        first, second, last = (float(chunk.columns[0][at].as_py()) for at in (0, 1, -1))
    except (ValueError, TypeError):
        return None
    interval = last / (len(chunk.lines) - 1)
    # Steps under 1 are as likely to be seconds.
    return _rate(interval) if first == 0 and second >= 1 and abs(second - interval) < 1 else None


def _rate(interval_ms: float) -> float | None:
    return float(f"{1000 / interval_ms:.5g}") if 1e-6 < interval_ms < 1e12 else None
