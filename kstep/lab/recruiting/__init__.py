"""The panels that people come from, and the folder that pays them."""
