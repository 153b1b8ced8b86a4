"""`im-bridge run`. What it imports stays in memory for good, so it imports late and little."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

# structlog and httpx import these if they can, for coloured tracebacks and a command line of their own.
_UNUSED_EXTRAS = ("rich", "httpx._main")
_OFFER = "The bridge is not set up yet. Do that now?"


@contextmanager
def _without_extras() -> Iterator[None]:
    hidden = [name for name in _UNUSED_EXTRAS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden, None))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


def run() -> None:
    """Run the bridge, with settings from the environment or .env."""
    with _without_extras():
        import structlog
        import uvloop

        from bridge.app.environment import read_environment
        from bridge.app.errors import CannotStart
        from bridge.app.logs import configure_logs
        from bridge.app.misspellings import misspellings
        from bridge.app.platforms import platforms_on
        from bridge.app.service import serve_until_signalled
        from bridge.app.settings import configure

    values = read_environment()
    if not platforms_on(values) and sys.stdin and sys.stdin.isatty() and typer.confirm(_OFFER, default=True):
        from bridge.app.tools.wizard import set_up

        set_up()
        values = read_environment()

    try:
        configuration = configure(values)
    except CannotStart as error:
        # A setting that is missing may only be misspelt.
        raise CannotStart(" ".join([str(error), *misspellings(values)])) from None
    configure_logs(configuration.settings.bridge_log_level, configuration.secrets)
    for cure in misspellings(values):
        structlog.get_logger().warning("unknown setting", cure=cure)
    # At the default thresholds, a thousand turns at once spend 15% of the CPU in the collector.
    gc.freeze()
    gc.set_threshold(20_000)
    try:
        uvloop.run(serve_until_signalled(configuration))
    except CannotStart:
        raise
    except Exception:
        # Python's own traceback would print the message, which may quote a secret or somebody's text.
        structlog.get_logger().exception("crashed")
        raise typer.Exit(1) from None
