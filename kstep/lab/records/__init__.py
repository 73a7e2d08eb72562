"""The database's copies, and exports."""
