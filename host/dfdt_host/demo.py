"""The whole loop on a made-up pump and a virtual board: train, build, stream, restart, pull."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from dfdt.build import build_project
from dfdt.codegen.plan import DEFAULT_RAM
from dfdt.data import Table
from dfdt.data.synthetic import sensor_schema, sensor_stream
from dfdt.errors import UserError
from dfdt.model import Model
from dfdt.project.learning import learn
from dfdt.project.listener import Listener
from dfdt.settings import DEFAULT_ALGORITHM, settings_for
from dfdt_host.connection import connect
from dfdt_host.options import BoardOptions
from dfdt_host.stream_summary import StreamSummary, require_agreement, run_stream
from dfdt_host.transfer import pull

_TRAINING_ROWS = 2_000
_STREAMED_ROWS = 10_000


def run_demo(listener: Listener, on_streamed: Callable[[StreamSummary], None]) -> StreamSummary:
    say = listener.say

    schema = sensor_schema()
    assert schema.classes
    names = ", ".join(schema.classes.names)
    x, y = sensor_stream(_TRAINING_ROWS + _STREAMED_ROWS)
    first, rest = slice(_TRAINING_ROWS), slice(_TRAINING_ROWS, None)
    say(f"A made-up pump has {len(schema.features)} sensors. Its condition is one of {names}.")

    say(f"\n1. Training on {_TRAINING_ROWS:,} rows on this computer.")
    blank = Model(schema, settings_for(DEFAULT_ALGORITHM, {}), DEFAULT_RAM)
    model = learn(blank, Table.of(schema, x[first], y[first]), listener).model
    accuracy = (model.predict(x[rest]) == y[rest]).mean()
    say(f"Accuracy {accuracy:.2%} on new rows, given no labels.")
    say(f"The model takes {model.plan.state_bytes:,} bytes for good.")

    with tempfile.TemporaryDirectory(prefix="dfdt-demo-") as folder:
        say("\n2. Building that model into the firmware of a virtual board.")
        build = build_project(model, "host", Path(folder, "build"))
        board = BoardOptions(emulate=True, build=build.project, flash=Path(folder, "flash"))

        say("\n3. Sending it new rows over a serial port. It predicts each one, then learns it.")
        with connect(board, say) as device:
            twin = device.untrained_model()
            result = run_stream(device, twin, Table.of(schema, x[rest], y[rest]), listener)
        on_streamed(result)
        require_agreement(result)

        say("\n4. Cutting its power, starting it again, and pulling its model.")
        with connect(board, say) as device:
            pulled = pull(device)
    if pulled.state() != twin.state():
        raise UserError("The virtual board lost its checkpoint. Check for free temporary space.")
    stats = pulled.stats()
    say(f"It kept all {stats.rows_learned:,} rows that it had learned, in {stats.nodes:,} nodes.")
    return result
