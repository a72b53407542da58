"""A monitor on a simulated board, with all that it was told."""

import json

from dfdt_host.console import obey
from dfdt_host.display import Panel, describe
from dfdt_host.monitor import Monitor
from dfdt_host.recording import Recorder


class Watch:
    def __init__(self, board, record=None):
        self.board, self.events, self.panel = board, [], Panel()
        self.recorder = record and Recorder(record, board)
        self.monitor = Monitor(board.link(), self.take, raw=bool(record))

    def take(self, event):
        self.events.append(json.loads(json.dumps(event, allow_nan=False)))
        self.panel.take(event)
        if self.recorder:
            self.recorder.take(event)

    def run(self, seconds):
        end = self.board.monotonic() + seconds
        while self.board.monotonic() < end:
            self.monitor.poll()
        return self

    def type(self, line):
        obey(self.monitor, line, self.take)
        return self.run(0.6)

    def all(self, kind):
        return [event for event in self.events if event["event"] == kind]

    def screen(self):
        return "\n".join([*filter(None, map(describe, self.events)), *self.panel.lines(100)])
