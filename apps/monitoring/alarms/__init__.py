"""Raising, handling and suppressing alarms."""
