"""Closed-form benchmarks that stand alone, without tables or models."""
