"""Loaded into a real bridge through PYTHONPATH: it stops itself between its lease check and one send."""

import os
import signal
from functools import partial

from bridge.app import service
from bridge.delivery.writer import Writer

send = Writer._send


async def freeze_then_send(self, write, *arguments):
    if "Stale" in str(write.form.body):
        Writer._send = send
        print("frozen", flush=True)
        os.kill(os.getpid(), signal.SIGSTOP)
    return await send(self, write, *arguments)


Writer._send = freeze_then_send
service.Timing = partial(service.Timing, lease_seconds=2)
