"""The pages of cameras and alarms."""
