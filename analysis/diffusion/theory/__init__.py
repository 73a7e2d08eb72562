"""Densities and likelihoods of a diffusion: arrays in, arrays out."""
