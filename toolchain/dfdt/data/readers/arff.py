"""ARFF, dense and sparse, as Weka and MOA write it."""

import re
from collections.abc import Iterator
from itertools import chain

from dfdt.data.hints import Hints
from dfdt.data.readers.ahead import map_ahead
from dfdt.data.readers.blocks import Block, RegularLines
from dfdt.data.source import Chunk, NumberTypes, Source, column_names, fault_at
from dfdt.errors import UserError
from dfdt.text import counted, quoted

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s{{}},%]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_SPARSE_CELLS_PER_CHUNK = 1 << 21


def is_arff(head: Block) -> bool:
    lines = (line.strip() for line in head.text.split("\n", 10_000))
    first = next((line for line in lines if line and not line.startswith("%")), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(head: Block, rest: Iterator[Block], hints: Hints) -> Source:
    attributes, first = _read_header(chain([head], rest))
    names = column_names(name for name, _ in attributes)
    declared: dict[str, tuple[str, ...] | None] = {}
    for name, (_, kind) in zip(names, attributes, strict=True):
        if kind[0] == "{":
            declared[name] = tuple(_values(kind[1:-1]))
        elif kind[0].lower() in ("numeric", "real", "integer"):
            declared[name] = None
    # What a sparse row leaves out is 0, or the first category.
    omitted = [(declared.get(name) or "0")[0] for name in names]
    regular = RegularLines(len(names), ",", ".", hints.missing)

    def chunks(numeric: NumberTypes) -> Iterator[Chunk]:
        def split(block: Block) -> tuple[Block, Chunk | None]:
            text = block.text.replace(",\n", "\n")  # MOA ends each row with a comma
            plain = not any(mark in "\n" + text for mark in ("'", '"', "%", "{", "\n\n"))
            return block, regular.split(block._replace(text=text), numeric) if plain else None

        for block, chunk in map_ahead(split, chain([first], rest)):
            yield from [chunk] if chunk else _split_with_care(block, omitted)

    return Source(names, chunks, declared=declared)


def _read_header(blocks: Iterator[Block]) -> tuple[list[tuple[str, list[str]]], Block]:
    """Each attribute's name and the tokens of its type, and what follows @data in its block."""
    attributes: list[tuple[str, list[str]]] = []
    for block in blocks:
        for line, text in block.numbered_lines():
            tokens = _tokens(text)
            keyword = tokens[0].lower() if tokens else ""
            if keyword == "@data" and attributes:
                return attributes, block.from_line(line + 1)
            if attributes and attributes[-1][1][0] == "{" and attributes[-1][1][-1] != "}":
                attributes[-1][1].extend(tokens)
            elif keyword == "@attribute" and len(tokens) > 2 and tokens[2].lower() != "relational":
                attributes.append((_unquote(tokens[1]), tokens[2:]))
            elif keyword not in ("", "@relation", "@inputs", "@outputs"):
                expected = "@attribute NAME and numeric, string, date or {categories}, or @data"
                raise fault_at(line, f"{quoted(text)} is not understood. Write {expected}.")
    raise UserError("the ARFF header does not end. Close each { and put @data before the rows.")


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] != "%"]


def _unquote(token: str) -> str:
    if not re.fullmatch(_QUOTED, token):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _values(tokens: list[str]) -> list[str]:
    """Commas part the values if there are any, and spaces otherwise."""
    if "," not in tokens:
        return [_unquote(token) for token in tokens]
    values = [""]
    for token in tokens[:-1] if tokens[-1] == "," else tokens:
        if token == ",":
            values.append("")
        else:
            values[-1] = f"{values[-1]} {_unquote(token)}".strip()
    return values


def _split_with_care(block: Block, omitted: list[str]) -> Iterator[Chunk]:
    rows, lines = [], []
    for line, text in block.numbered_lines():
        if tokens := _tokens(text):
            rows.append(_row(line, tokens, omitted))
            lines.append(line)
        if len(rows) * len(omitted) > _SPARSE_CELLS_PER_CHUNK:
            yield Chunk.from_rows(rows, lines)
            rows, lines = [], []
    yield Chunk.from_rows(rows, lines)


def _row(line: int, tokens: list[str], omitted: list[str]) -> list[str]:
    if "{" in tokens[1:]:
        raise fault_at(line, "row weights are not read. Remove the {weight} that ends the row.")
    if tokens[0] != "{":
        cells = _values(tokens)
        if len(cells) != len(omitted):
            counts = f"{counted(len(cells), 'value')} for {counted(len(omitted), 'attribute')}"
            raise fault_at(line, f"it has {counts}. Mend or delete the line.")
        return cells
    cells = list(omitted)
    pairs = [token for token in tokens[1:-1] if token != ","]
    indexes_fit = all(re.fullmatch("[0-9]{1,9}", i) and int(i) < len(cells) for i in pairs[::2])
    if tokens[-1] != "}" or len(pairs) % 2 or not indexes_fit:
        raise fault_at(
            line, f"write a sparse row as {{index value, ...}}, from 0 to {len(cells) - 1}."
        )
    for index, value in zip(pairs[::2], pairs[1::2], strict=True):
        cells[int(index)] = _unquote(value)
    return cells
