"""Telling how a stream went, for `stream` and `demo`."""

from typing import TYPE_CHECKING

from dfdt.cli.common import say
from dfdt.text import counted

if TYPE_CHECKING:
    from dfdt_host.stream_summary import StreamSummary


def tell_result(result: "StreamSummary") -> None:
    each = "sample" if "windows" in result else "row"
    rows, before = counted(result["rows"], each), result["rows_learned_before"]
    if "windows" in result:
        rows += f" ({counted(result['windows'], 'window')})"
    start = f"had already learned {counted(before, 'row')}" if before else "was untrained"
    say(f"Streamed {rows} in {result['seconds']:.1f} s to a board that {start}.")
    if (accuracy := result.get("accuracy")) is not None:
        say(f"  accuracy    {accuracy:.2%} (no-change: {result['no_change_accuracy']:.2%})")
    if result.get("mae") is not None:
        say(f"  mean error  {result['mae']:.5g} (no-change: {result['no_change_mae']:.5g})")
    say(f"  mismatches  {result['mismatches']:,} against the host's twin")
    same = (
        "equals the twin's, byte for byte" if result["state_matches"] else "DIFFERS from the twin's"
    )
    say(f"  state       {same}")
    unit = "instructions" if "instructions_mean" in result else "microseconds"
    mean, most = result[f"{unit}_mean"], result[f"{unit}_max"]
    say(f"  learner     {mean:,.1f} {unit} a {each}, {most:,.0f} at most")
    if result["retries"] or result["resets"]:
        retries = counted(result["retries"], "retry", "retries")
        say(f"  link        {retries}, {counted(result['resets'], 'reset')}")
