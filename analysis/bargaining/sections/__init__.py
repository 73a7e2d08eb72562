"""The bargaining games' sections of the report."""
