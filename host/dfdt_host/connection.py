"""From a choice of board to an open link, or to a device that is ready for requests."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from dfdt.build import DEFAULT_FOLDER, Build
from dfdt.build.targets import BAUD
from dfdt_host.device import Device, checkpoint_if_running
from dfdt_host.link import Link
from dfdt_host.notices import checkpoint_notices
from dfdt_host.options import BoardOptions
from dfdt_host.pipes import Pipes
from dfdt_host.ports import find_port, open_port
from dfdt_host.protocol import Mode


@contextmanager
def open_link(board: BoardOptions) -> Iterator[Link]:

    with ExitStack() as stack:
        port: str | Pipes | None = board.port
        baud = BAUD
        if board.emulate or board.build:
            build = Build.load(board.build or DEFAULT_FOLDER)
            baud = build.baud
        if board.emulate:
            from dfdt_host.emulator import emulate

            port = stack.enter_context(emulate(build, board.flash))
            if board.flash:  # Leaving cuts its power, where a real board would go on.
                stack.callback(checkpoint_if_running, port, baud)
        # Looked for at each opening, since a board can come back under another name.
        link = Link(lambda: open_port(port or find_port(), board.baud or baud))
        stack.callback(link.close)
        yield link


@contextmanager
def connect(board: BoardOptions, say: Callable[[str], None]) -> Iterator[Device]:

    with open_link(board) as link:
        device = Device(link)
        link.on_text = lambda line: say(f"| {line}")
        device.enter(Mode.ALONE)
        for notice in checkpoint_notices(device.status()):
            say(notice)
        yield device
