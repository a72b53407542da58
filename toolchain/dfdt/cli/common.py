"""What commands share. Heavy modules are imported on use, so that --help stays fast."""

from dfdt.cli._models import load_source, open_data, open_session, project_target
from dfdt.cli._options import file_options, json_option, model_options
from dfdt.cli._output import print_json, progress, say
from dfdt.project.config import ModelOptions

__all__ = [
    "ModelOptions",
    "file_options",
    "json_option",
    "load_source",
    "model_options",
    "open_data",
    "open_session",
    "print_json",
    "progress",
    "project_target",
    "say",
]
