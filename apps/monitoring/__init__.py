"""Live cameras, their history, and alarms."""
