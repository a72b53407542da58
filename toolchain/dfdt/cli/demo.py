"""`toolchain demo`: the whole loop, with no data file and no board."""

import tempfile
from pathlib import Path

import click

from dfdt.cli._board import BoardOptions, connect
from dfdt.cli._streaming import require_agreement, run_stream, tell_result
from dfdt.cli.common import json_option, print_json, say
from dfdt.errors import UserError

_TRAINING_ROWS = 2_000
_STREAMED_ROWS = 10_000


@click.command("demo")
@json_option
def command(as_json: bool) -> None:
    """Train, build and run a virtual board on a made-up sensor stream. Needs only a C compiler."""
    from dfdt.build import build_project
    from dfdt.codegen.plan import DEFAULT_RAM
    from dfdt.data.synthetic import sensor_schema, sensor_stream
    from dfdt.evaluation.scores import Scores
    from dfdt.model import Model
    from dfdt.settings import DEFAULT_ALGORITHM, settings_for
    from dfdt_host.transfer import pull

    schema = sensor_schema()
    assert schema.classes
    names = ", ".join(schema.classes.names)
    x, y = sensor_stream(_TRAINING_ROWS + _STREAMED_ROWS)
    first, rest = slice(_TRAINING_ROWS), slice(_TRAINING_ROWS, None)
    say(f"A made-up pump has {len(schema.features)} sensors. Its condition is one of {names}.")

    say(f"\n1. Learning {_TRAINING_ROWS:,} rows on this computer, with the generated C.")
    model = Model(schema, settings_for(DEFAULT_ALGORITHM, {}), DEFAULT_RAM)
    scores = Scores(schema)
    scores.add(y[first], model.run(x[first], y[first]))
    accuracy = scores.summary()["accuracy"]
    say(f"Accuracy {accuracy:.2%}. The model takes {model.plan.state_bytes:,} bytes for good.")

    with tempfile.TemporaryDirectory(prefix="dfdt-demo-") as folder:
        say("\n2. Building that model into the firmware of a virtual board.")
        build = build_project(model, "host", Path(folder, "build"))
        board = BoardOptions(emulate=True, build=build.project, flash=Path(folder, "flash"))

        say("\n3. Sending it new rows over a serial port. It predicts each one, then learns it.")
        with connect(board) as device:
            twin = device.untrained_model()
            result = run_stream(device, twin, lambda: [(x[rest], y[rest])], _STREAMED_ROWS)
        tell_result(result)
        require_agreement(result)

        say("\n4. Cutting its power, starting it again, and pulling its model.")
        with connect(board) as device:
            pulled = pull(device)
    if pulled.state() != twin.state():
        raise UserError("The virtual board lost its checkpoint. Check for free temporary space.")
    stats = pulled.stats()
    say(f"It kept all {stats.rows_learned:,} rows that it had learned, in {stats.nodes:,} nodes.")

    say("\nNext, with a file of your own:")
    say("  toolchain simulate data.csv")
    say("  toolchain build data.csv --target esp32 && toolchain flash && toolchain monitor")
    if as_json:
        print_json(result)
