"""The one-shot games' sections of the report."""
