"""Translators between a chat platform and bridge.chat."""
