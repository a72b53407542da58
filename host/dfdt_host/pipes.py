"""The virtual board's serial line: two pipes, which all systems have and nobody else can open."""

import threading
from typing import IO

_READ_SECONDS = 0.02
_MOST_UNREAD_BYTES = 1 << 20


class Pipes:
    """A `link.Port` that outlasts closing, so that hosts can come and go."""

    def __init__(self, to_board: IO[bytes], from_board: IO[bytes]) -> None:
        """Both are unbuffered."""
        self._to_board, self._from_board = to_board, from_board
        self._unread = bytearray()
        self._has_ended = False
        self._change = threading.Condition()
        # Windows can't wait for a pipe with a time limit, so a thread reads it.
        threading.Thread(target=self._receive, daemon=True).start()

    def _receive(self) -> None:
        while not self._has_ended:
            try:
                received = self._from_board.read(1 << 16)
            except (OSError, ValueError):  # the pipe was closed
                received = b""
            with self._change:
                if len(self._unread) < _MOST_UNREAD_BYTES:  # As on a wire, the rest is lost.
                    self._unread += received
                self._has_ended = not received
                self._change.notify_all()

    def wait(self, seconds: float) -> bool:
        """Until there is something to read. False if the board has stopped instead."""
        with self._change:
            self._change.wait_for(lambda: self._unread or self._has_ended, seconds)
            return bool(self._unread) or not self._has_ended

    @property
    def in_waiting(self) -> int:
        return len(self._unread)

    def read(self, size: int, /) -> bytes:
        if not self.wait(_READ_SECONDS if size else 0):
            raise OSError("the virtual board has stopped")
        with self._change:
            taken = bytes(self._unread[:size])
            del self._unread[:size]
        return taken

    def write(self, data: bytes, /) -> int:
        return self._to_board.write(data)

    def reset_input_buffer(self) -> None:
        with self._change:
            self._unread.clear()

    def close(self) -> None:
        pass
