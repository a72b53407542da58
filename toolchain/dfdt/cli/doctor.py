"""`toolchain doctor`: what is installed, and how to get the rest."""

import click

from dfdt.cli.common import json_option, print_json, say


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Show which compilers, platforms and ports are there.

    For each that is missing, it gives the command that installs it. It uses no network.
    """
    from dfdt.build.installed import tool_findings
    from dfdt_host.ports import port_findings

    findings = [*tool_findings(), *port_findings()]
    if as_json:
        print_json({"findings": [finding._asdict() for finding in findings]})
        return
    width = max(len(finding.purpose) for finding in findings)
    for purpose, ready, detail in findings:
        say(f"{'ok' if ready else 'missing':<8} {purpose:<{width}}  {detail}")
