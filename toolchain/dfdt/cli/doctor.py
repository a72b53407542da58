"""`toolchain doctor`: what is installed, and how to get the rest."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import click

from dfdt.cli.common import json_option, print_json, say


class Finding(NamedTuple):
    purpose: str
    ready: bool
    detail: str  # what was found, or the remedy


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Show which compilers, platforms and ports are there.

    For each that is missing, it gives the command that installs it. It uses no network.
    """
    findings = [_host_compiler(), *_platforms(), *_bare_tools(), *_ports()]
    if as_json:
        print_json({"findings": [finding._asdict() for finding in findings]})
        return
    width = max(len(finding.purpose) for finding in findings)
    for purpose, ready, detail in findings:
        say(f"{'ok' if ready else 'missing':<8} {purpose:<{width}}  {detail}")


def _host_compiler() -> Finding:
    from dfdt.codegen.native import compiler
    from dfdt.errors import UserError

    purpose = "C compiler, for every command"
    try:
        return Finding(purpose, True, " ".join(compiler()))
    except UserError:
        return Finding(
            purpose, False, "sudo apt-get install gcc, or on macOS xcode-select --install"
        )


def _platforms() -> Iterator[Finding]:
    from dfdt.build.platforms import is_installed
    from dfdt.build.targets import CHIPS

    for platform in dict.fromkeys(chip.platform for chip in CHIPS.values()):
        chips = [chip for chip in CHIPS.values() if chip.platform == platform]
        ready = is_installed(platform, chips[0])
        # Not `pio pkg install`, which knows nothing of a platform's own core folder.
        detail = platform if ready else f"toolchain build --target {chips[0].name} downloads it"
        yield Finding(f"Arduino for {', '.join(chip.name for chip in chips)}", ready, detail)


def _bare_tools() -> Iterator[Finding]:
    from dfdt.build import programs
    from dfdt.build.targets import BARE

    for name, bare in BARE.items():
        for option, needed in (("--bare", bare.compilers), ("--emulate", (bare.emulator,))):
            absent = programs.missing(needed)
            found = ", ".join(program.name for program in needed)
            detail = programs.install_command(absent) if absent else found
            yield Finding(f"{option} for {name}", not absent, detail)


def _ports() -> Iterator[Finding]:
    from dfdt_host.ports import PortError, find_port

    try:
        port = find_port()
    except PortError as error:
        yield Finding("one board on USB", False, str(error))
        return
    yield Finding("one board on USB", True, port)
    if os.name == "posix" and not os.access(port, os.R_OK | os.W_OK):
        remedy = "sudo usermod -aG dialout $USER, then log in again"
        yield Finding("permission to open it", False, remedy)
