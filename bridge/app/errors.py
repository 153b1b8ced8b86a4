"""How a command fails."""


class CannotStart(Exception):
    """One line for the operator: the setting and the cure, without a secret."""
