"""Jinja, set up to write HTML and SVG: every value is escaped."""

from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from dfdt.files import TEMPLATES
from dfdt.text import counted, printable


def clipped(text: str, length: int) -> str:
    """Cut in the middle, since long names often differ only at their ends."""
    text = printable(text)
    tail = length // 3
    return text if len(text) <= length else f"{text[: length - tail - 1]}…{text[-tail:]}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(clipped=clipped, counted=counted, commas="{:,}".format)
    return environment


def render(template: str, **context: Any) -> Markup:
    return Markup(_environment().get_template(template).render(context))
