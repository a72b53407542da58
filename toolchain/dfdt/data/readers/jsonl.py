"""JSON Lines: an object on each line. Nested values become columns such as accel.x and accel.0."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from dfdt.data.readers.blocks import Block
from dfdt.data.source import Chunk, NumberTypes, Source, column_names, fault_at
from dfdt.text import listing


def is_json(head: Block) -> bool:
    return bool(re.search(r'^\s*(\[\s*)?\{\s*"', head.text[:200], re.MULTILINE))


def read_jsonl(head: Block, rest: Iterator[Block]) -> Source:
    first = _records(head)
    # The fullest record gives the order, so that its last key is the default label.
    fullest = max(first.values(), key=len)
    keys = dict.fromkeys(key for record in first.values() for key in record if key not in fullest)
    keys |= dict.fromkeys(fullest)

    def chunks(_: NumberTypes) -> Iterator[Chunk]:
        for records in chain([first], map(_records, rest)):
            for line, record in records.items():
                if new := record.keys() - keys.keys():
                    problem = f"{listing(sorted(new))} is in none of the first {len(first):,} rows."
                    raise fault_at(line, f"{problem} Add it to the first row, with the value null.")
            rows = [[record.get(key, "") for key in keys] for record in records.values()]
            yield Chunk.from_rows(rows, list(records))

    return Source(column_names(keys), chunks)


def _records(block: Block) -> dict[int, dict[str, str]]:
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    records = {}
    for line, text in block.numbered_lines():
        if not text.strip():
            continue
        try:
            record = decoder.decode(text)
            records[line] = dict(_cells(record.items()))
            if "\\u" in text:  # half of a surrogate pair is valid JSON, but is not text
                json.dumps(record, ensure_ascii=False).encode()
        except (ValueError, AttributeError, RecursionError):
            raise fault_at(
                line, "it is not a JSON object. Put one whole object on each line."
            ) from None
    return records


def _cells(items: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in items:
        if isinstance(value, str):
            yield f"{prefix}{key}", value
        elif isinstance(value, dict | list):
            inner = value.items() if isinstance(value, dict) else enumerate(value)
            yield from _cells(inner, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", "" if value is None else json.dumps(value)
