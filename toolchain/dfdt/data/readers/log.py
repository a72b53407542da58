"""What a device and a terminal put around rows. It is taken off, and lines keep their numbers."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from dfdt.data.hints import Hints
from dfdt.data.readers.blocks import Block
from dfdt.data.readers.delimited import read_delimited
from dfdt.data.readers.plotter import find_plotter
from dfdt.data.readers.strays import Skipped
from dfdt.data.source import Source
from dfdt.data.spelling import CONTROLS, TIMESTAMP, is_timestamp

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 400, 1 << 16
# A terminal's codes: any that open a line, and colours and erasures within it. Others are text.
_ESCAPE = re.compile(r"^(?:\x1b\[[0-9;?]*[A-Za-z])+|\x1b\[[0-9;]*[mK]")
_DELIMITER = re.compile(r"[,;|\t]")
_MARKED_STAMP = re.compile(
    rf"(?:(?:\[(?:{TIMESTAMP}| *[\d.:,]+)\]|\((?:{TIMESTAMP})\)) *(?:->|:)?"
    rf"|(?:{TIMESTAMP})(?::\d{{3}})?(?: ?-?>|: | - ))"
    r" *+(?![,;|\t])",
    re.IGNORECASE,
)
_BARE_STAMP = re.compile(rf"(?:{TIMESTAMP}) ++(?!\d\d?:\d\d|[,;|\t])", re.IGNORECASE)
# A tab or a bar after the time, where three cells or more with commas between them follow.
_PARTED_STAMP = re.compile(
    rf"(?:{TIMESTAMP}) ?[\t|] ?(?=(?:[^\t|,]*,){{2}}[^\t|]*$)", re.IGNORECASE
)
_ESP_LOG = r"[EWIDV] \([\d:.]+\) "
_ESP_BOOT = re.compile(
    r".{0,200}(ets [A-Z][a-z]{2} +\d+ \d{4}|ESP-ROM:|rst:0x)"  # these may break into a row
    r"|Build:[A-Z]|(load|clk_drv|SPIWP|Saved PC):0x|configsip: |entry 0x"
    rf"|mode:[DQ]\w+, clock|ho \d+ tail|{_ESP_LOG}(boot[\w.]*|esp_image|cpu_start|heap_init"
    r"|spi_flash|app_init|app_start|efuse_init|main_task|sleep\w*):"
)
_FRAMES = (("<", ">"), ("[", "]"), ("(", ")"), ("{", "}"), *(("", end) for end in ";|#!*"))

Step = Callable[[str], str]


def read_log(head: Block, rest: Iterator[Block], hints: Hints) -> Source:
    """A plain table passes through untouched."""
    skipped, notes = Skipped(), []
    lines = head.text[:_SAMPLE_CHARACTERS].split("\n")[:-1][:_SAMPLE_LINES]
    sample = [line for line in map(_printable, lines) if line]
    steps: list[Step] = []
    for find in (_terminal_stamp, _logger_stamp, partial(_frame, delimiter=hints.delimiter)):
        sample = [line for line in sample if line and not _ESP_BOOT.match(line)]
        if found := find(sample):
            steps.append(found[0])
            notes.append(f"Left out {found[1]}.")
            sample = list(map(found[0], sample))

    blocks: Iterator[Block] = (_cleaned(block, steps, skipped) for block in chain([head], rest))
    if plotter := find_plotter(sample):
        blocks = plotter.as_table(blocks, skipped)
        hints = replace(hints, header=True, delimiter=plotter.delimiter)
    source = read_delimited(next(blocks), blocks, hints, skipped)
    source.notes.extend(notes)
    return source


def _cleaned(block: Block, steps: list[Step], skipped: Skipped) -> Block:
    text = block.text
    may_boot = ":" in text and (":0x" in text or ") boot" in text)
    if not (steps or may_boot or "\x1b" in text):
        return block
    lines = []
    for number, line in block.numbered_lines():
        line = _printable(line)
        for step in steps:
            line = step(line)
        if (is_boot := bool(_ESP_BOOT.match(line))) or re.match(_ESP_LOG, line):
            skipped.add(number, is_explained=is_boot)
            line = ""
        lines.append(line + "\n")
    return block._replace(text="".join(lines))


def _printable(line: str) -> str:
    return _ESCAPE.sub("", line).strip(CONTROLS + " ")


def _most(lines: list[str], holds: Callable[[str], object]) -> bool:
    return 2 * sum(bool(holds(line)) for line in lines) > len(lines)


def _after(stamp: re.Pattern[str], line: str) -> str:
    return line[found.end() :] if (found := stamp.match(line)) else line


def _terminal_stamp(lines: list[str]) -> tuple[Step, str] | None:
    """A time that is a cell of its own is a column, which a header may have a name for."""

    def shares_a_cell(line: str) -> bool:
        first, *others = _DELIMITER.split(line, maxsplit=1)
        is_row = others or re.search(r"[^\W\d] ?[:=]", line)
        return bool(is_row and _BARE_STAMP.match(first) and not is_timestamp(first.strip()))

    for stamp, holds in (
        (_MARKED_STAMP, _MARKED_STAMP.match),
        (_PARTED_STAMP, _PARTED_STAMP.match),
        (_BARE_STAMP, shares_a_cell),
    ):
        if _most(lines, holds):
            return partial(_after, stamp), "the time before each line"
    return None


def _logger_stamp(lines: list[str]) -> tuple[Step, str] | None:
    """Only the commonest tag's lines are rows, since another's may be of another sensor."""
    found = (re.match(rf"{_ESP_LOG}([\w.-]+): ", line) for line in lines)
    tags = Counter(match[1] for match in found if match)
    if 2 * tags.total() <= len(lines):
        return None
    stamp = re.compile(rf"{_ESP_LOG}{re.escape(tags.most_common(1)[0][0])}: ")
    return partial(_after, stamp), "the log's time and tag before each line"


def _frame(lines: list[str], delimiter: str | None) -> tuple[Step, str] | None:
    """Marks at the ends of a row. One that also stands within rows is their delimiter."""

    def unframed(start: str, end: str, line: str) -> str:
        is_framed = line.startswith(start) and line.endswith(end)
        return line[len(start) : -1] if is_framed else line

    def is_framed(start: str, end: str, line: str) -> bool:
        inner = unframed(start, end, line)
        is_row = _DELIMITER.search(inner) or " " in inner
        return bool(inner != line and end not in inner and is_row)

    for start, end in _FRAMES:
        if end != delimiter and _most(lines, partial(is_framed, start, end)):
            return partial(unframed, start, end), f"the {start + end!r} that ends each row"
    return None
