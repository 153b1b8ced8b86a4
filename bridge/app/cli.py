"""The `im-bridge` command."""

import sys

import typer
import uvloop

from bridge.app.environment import read_environment
from bridge.app.errors import CannotStart
from bridge.app.logs import configure_logs
from bridge.app.service import serve_until_signalled
from bridge.app.settings import configure, setting_names

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def im_bridge() -> None:
    """Puts a Qoder Cloud Agent into Slack and Telegram."""


@app.command()
def run() -> None:
    """Run the bridge, with settings from the environment or .env."""
    configuration = configure(read_environment(setting_names()))
    configure_logs(configuration.settings.bridge_log_level, configuration.secrets)
    uvloop.run(serve_until_signalled(configuration))


def main() -> None:
    try:
        app()
    except CannotStart as error:
        sys.exit(f"im-bridge: {error}")
