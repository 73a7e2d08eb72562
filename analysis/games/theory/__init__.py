"""Equilibria and steps of thinking: arrays in, arrays out."""
