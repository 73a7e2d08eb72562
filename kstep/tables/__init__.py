"""What an exported table is, and the tables of people. Each game declares its own."""

from kstep.tables.people import PARTICIPANTS, PAYMENT, SETTINGS
from kstep.tables.schema import SCHEMA_VERSION, Column, Status, Table

__all__ = ["PARTICIPANTS", "PAYMENT", "SCHEMA_VERSION", "SETTINGS", "Column", "Status", "Table"]
