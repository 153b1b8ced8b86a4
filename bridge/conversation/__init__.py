"""The owner of a conversation and the work that it does."""
