"""What the oTree apps and the analysis share."""

__version__ = "0.2.0"


class Refusal(ValueError):
    """Input that kstep will not act on. The message is one line that names the cause."""
