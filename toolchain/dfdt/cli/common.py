"""What commands share. Heavy modules are imported on use, so that --help stays fast."""

from dfdt.cli._options import file_options, json_option, model_options, training_options
from dfdt.cli._output import print_json, progress, say
from dfdt.cli._report import describe_schema
from dfdt.project.config import ModelOptions
from dfdt.project.listener import Listener

__all__ = [
    "TERMINAL",
    "ModelOptions",
    "file_options",
    "json_option",
    "model_options",
    "print_json",
    "progress",
    "say",
    "training_options",
]

TERMINAL = Listener(
    say,
    progress,
    lambda table: say(describe_schema(table.schema, table.rows, table.notes, table.side_columns)),
)
