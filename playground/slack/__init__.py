"""A stand-in for Slack. It is not Slack's own."""

from playground.slack.place import SlackPlace
from playground.slack.service import Slack

__all__ = ["Slack", "SlackPlace"]
