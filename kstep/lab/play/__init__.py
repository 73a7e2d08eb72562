"""What happens during a session: time limits, the lobby, absence and earnings."""
