"""Random people against random faults, in every game, on a real server."""
