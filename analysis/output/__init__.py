"""Figures, typeset tables, files and progress bars."""
