"""How people write numbers, times and "no value" in a cell."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from dfdt.text import from_cell

NO_NAME = frozenset(["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"])
# These can be real categories, so they are missing only among numbers.
NO_NUMBER = NO_NAME | {"-", "--", ".", "na", "NAN", "-nan", "null", "None", "none", "ovf"}
CONTROLS = "".join(chr(code) for code in [*range(32), 127] if chr(code) not in "\t\n")

_WORDS = {"true": 1.0, "false": 0.0} | {
    sign + word: math.inf for sign in ("", "+", "-") for word in ("inf", "infinity")
}
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_QUANTITY = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥]?) ?(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '][0-9])*)"
    r"(?P<exponent>e[-+]?[0-9]+)? ?(?P<unit>(?:[^\W\d_]|[%°*$€£¥])\D{0,7}(?:(?<=[ms^])[23])?)?",
    re.IGNORECASE,
)
_ACCOUNTANTS_MINUS = re.compile(r"^\((.*)\)$|^(.*\d)-$")
# Four whole groups, as in 204,204,207,204, are a list far more often than a number.
_DIGITS_WITH_MARK = {
    ".": re.compile(r"(?!(\d{3},){3}\d+$)(?:\d*|[1-9]\d{0,2}(?:[, ']\d{3})+)(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d*)?"),
}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}|\d{8}(?=[T _]\d)"
    rf"|\d\d?\.?[-/ ]?{_MONTH}[-/ ]?(?:\d\d){{1,2}}|{_MONTH} +\d\d?,?(?: \d{{4}}|(?= \d\d:)))"
)
_CLOCK = (
    r"(?:\d\d?:\d\d?:\d\d?(?::\d{3,})?|\d\d?:\d\d|(?<=[T _-])\d\d?(?:[.-]?\d\d){1,2})(?:[.,]\d+)?"
    r"(?: ?[ap]m)?(?: ?(?:z|utc|gmt|(?-i:[A-Z]{1,3}T)|[-+]\d\d:?(?:\d\d)?))?"
)
# Only ctime's form, which has a weekday, ends with the year. Elsewhere that may be a reading.
TIMESTAMP = (
    rf"(?:(?P<weekday>{_WEEKDAY},? )?{_DATE}(?: \({_WEEKDAY}\))?"
    rf"(?:,?[T _-]{_CLOCK}(?(weekday)(?: \d{{4}})?))?|(?=\d\d?:){_CLOCK})"
)


class Number(NamedTuple):
    value: float | None  # None if it depends on a decimal mark that is not known, as 1,234 does
    unit: str = ""


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", from_cell(cell)).strip().strip(CONTROLS + " ")


def is_timestamp(cell: str) -> bool:
    return bool(re.search(r"\d", cell) and re.fullmatch(TIMESTAMP, cell, re.IGNORECASE))


def number_in(cell: str, decimal: str | None = ".") -> Number | None:
    """The number in a cell such as 1e-3, "1 234,5" or "21.5 °C", if it holds one."""
    if decimal == "." and _PLAIN.fullmatch(cell):
        return Number(float(cell))
    if cell.lower() in _WORDS:
        return Number(_WORDS[cell.lower()])
    if re.fullmatch("0[xX][0-9a-fA-F]{1,16}", cell):
        return Number(float(int(cell, 16)))
    plain = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    if plain.endswith((")", "-")):
        plain = _ACCOUNTANTS_MINUS.sub(r"-\1\2", plain)
    parts = _QUANTITY.fullmatch(plain)
    if not parts:
        return None
    readings = {
        mark: float(
            parts["sign"]
            + re.sub(f"[^0-9{mark}]", "", parts["digits"]).replace(",", ".")
            + (parts["exponent"] or "")
        )
        for mark, pattern in _DIGITS_WITH_MARK.items()
        if pattern.fullmatch(parts["digits"])
    }
    if not readings:
        return None
    values = set(readings.values())
    value = values.pop() if len(values) == 1 else readings.get(decimal or "")
    return Number(value, parts["currency"] + (parts["unit"] or ""))


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The mark that a sample of cells shows to be in use, or None if it leaves room for doubt."""
    cells = list(cells)
    if delimiter != ";" and not any("," in cell for cell in cells):
        return "."
    certain: set[str] = set()
    doubtful: set[str] = set()
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if marks and (number := number_in(cell, None)) and not number.unit.count(marks[-1]):
            if number.value is None:
                doubtful.add(marks[-1])
            elif marks.count(marks[-1]) == 1:
                certain.add(marks[-1])
    if certain:
        return certain.pop() if len(certain) == 1 else None
    return None if delimiter == ";" or "," in doubtful else "."


def category_name(cell: str, decimal: str | None = ".") -> str:
    """One name for 1, 1.0 and 1e0. Codes that are only digits, such as 007, stay as they are."""
    if not re.search(r"[.,]|\de[-+]\d", cell, re.IGNORECASE):
        return cell
    number = number_in(cell, decimal)
    if not number or number.unit or number.value is None or ("," in cell and decimal != ","):
        return cell
    return repr(number.value + 0.0).removesuffix(".0")
