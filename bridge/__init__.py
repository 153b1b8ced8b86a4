"""The core of im-bridge. It names no chat platform."""
