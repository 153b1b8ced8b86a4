"""What the demo tells a person when it cannot do as asked. Each message names the cause and the cure."""


class CannotRun(Exception):
    """Ends the command."""


class Declined(Exception):
    """Is shown on the page."""
