"""`im-bridge run`."""

import uvloop

from bridge.app.environment import read_environment
from bridge.app.logs import configure_logs
from bridge.app.service import serve_until_signalled
from bridge.app.settings import configure, setting_names


def run() -> None:
    """Run the bridge, with settings from the environment or .env."""
    configuration = configure(read_environment(setting_names()))
    configure_logs(configuration.settings.bridge_log_level, configuration.secrets)
    uvloop.run(serve_until_signalled(configuration))
