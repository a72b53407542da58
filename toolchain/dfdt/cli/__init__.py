"""The `toolchain` command. Each module here that defines `command` is a subcommand."""

import atexit
import errno
import gc
import io
import os
import pkgutil
import sys
from importlib import import_module

import click

from dfdt.errors import UserError, is_out_of_memory
from dfdt.text import printable

INTERRUPTED = 130


class _Commands(click.Group):
    """Imports a command's module only when that command is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name for name in names if name != "common" and not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="dfdt")
def toolchain() -> None:
    """Put a decision tree that keeps learning on a microcontroller, in a fixed number of bytes.

    Start with `toolchain demo`, then `toolchain simulate DATA` on a file of your own.
    """


def main(arguments: list[str] | None = None) -> None:
    # Idle BLAS threads, and garbage collections during imports and at exit, slow a short run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows can't encode every name
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        sys.exit(toolchain.main(arguments, prog_name="toolchain", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo("Interrupted.", err=True)
        sys.exit(INTERRUPTED)
    except Exception as error:
        if not isinstance(error, UserError | OSError) and not is_out_of_memory(error):
            raise
        click.echo("\n".join(map(printable, f"Error: {_explain(error)}".split("\n"))), err=True)
        sys.exit(1)


def _explain(error: Exception) -> str:
    if is_out_of_memory(error):
        return (
            "This computer ran out of memory. Earlier files are as they were; close other "
            "programs, or give a smaller --ram or less data."
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
        return f"{error.strerror}. Earlier files are as they were; free some space and try again."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    return str(error)
