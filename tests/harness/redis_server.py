"""A real Redis, in a child process."""

import shutil
import subprocess
import time
from contextlib import suppress

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from playground.process import free_port


class RedisServer:
    def __init__(self, directory, *options, configuration=None):
        """A Sentinel needs a `configuration`: the text of its file."""
        self.configuration = configuration
        self.directory, self.options, self.port = directory, options, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, decode_responses=True, retry=Retry(NoBackoff(), 0))
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.client.close()
        self.kill()

    def start(self):
        program = shutil.which("redis-server") or shutil.which("valkey-server") or "redis-server"
        log = self.directory / "redis.log"
        place = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.directory, "--logfile", log]
        first = ["--save", ""]
        if self.configuration:
            first = [self.directory / "redis.conf"]
            first[0].write_text(self.configuration)
        self.process = subprocess.Popen([program, *first, *place, *self.options])
        deadline = time.monotonic() + 30
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(redis.ConnectionError):
                self.client.ping()
                return
            time.sleep(0.01)
        self.kill()
        raise RuntimeError(f"Redis did not start:\n{log.read_text() if log.exists() else ''}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()
