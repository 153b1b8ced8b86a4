"""Stand-ins for Slack, Telegram and Forward, and the demo page."""
