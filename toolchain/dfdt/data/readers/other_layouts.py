"""Text that would pass for a table, but whose columns are not sensors. It is refused by name."""

import re

from dfdt.data.hints import Hints
from dfdt.data.readers.blocks import Block
from dfdt.errors import UserError

_OPENING_CHARACTERS, _OPENING_LINES = 1 << 16, 12
_LIBSVM = re.compile(r"[-+]?\d[\d.,]*(\s+qid:\d+)?(\s+(0|[1-9]\d*):[-+.\deE]+)*\s*(#.*)?")
_LINE_PROTOCOL = re.compile(r"\w+(,\w+=[^ ,]+)* \w+=[^ ,]+(,\w+=[^ ,]+)* \d{10,19}")
_SENSOR = {"sensor", "sensor_name", "metric", "field", "variable", "topic", "measurement"}
_TIME = {"time", "timestamp", "date", "datetime", "ts"}
_RESHAPE = "Make a table with a column for each sensor and a row for each time:"


def refuse_other_layouts(head: Block, hints: Hints) -> None:
    lines = head.text[:_OPENING_CHARACTERS].split("\n")
    lines = [line.strip() for line in lines[:-1] or [lines[0].rpartition(" ")[0]]]
    lines = [line for line in lines if line and not line.startswith("#")][:_OPENING_LINES]
    if not lines:
        return
    if all(map(_LIBSVM.fullmatch, lines)) and any(line.count(":") > 1 for line in lines):
        raise UserError(
            "it is in libsvm format (label index:value ...), which is not read. Load it with "
            "scikit-learn's load_svmlight_file, and save it as CSV with the label last."
        )
    if all(map(_LINE_PROTOCOL.fullmatch, lines)):
        raise UserError(f"it is InfluxDB's line protocol. {_RESHAPE} export CSV after pivot().")
    names = {cell.strip('" ').lower() for cell in re.split(r"[,;\t]", lines[0])}
    if {"_field", "_value"} <= names:
        raise UserError(
            f"it is an InfluxDB export, with one value a row. {_RESHAPE} end the query with "
            'pivot(rowKey: ["_time"], columnKey: ["_field"], valueColumn: "_value").'
        )
    if {"entity_id", "state"} <= names and names & {"last_changed", "last_updated"}:
        raise UserError(
            f"it is a Home Assistant history, with one value a row. {_RESHAPE} pivot `state` by "
            "`entity_id` in a spreadsheet or pandas, and fill each reading down to the next."
        )
    others = names - _TIME - {"value", "unit"}
    is_long = "value" in names and names & _TIME and len(others) == 1 and others <= _SENSOR
    if is_long and not hints.label:
        raise UserError(
            f"it has one value a row, with its sensors mixed. {_RESHAPE} pivot it in a "
            "spreadsheet or pandas. To read it as it is, give --label."
        )
