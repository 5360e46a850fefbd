"""Checking states against the coal-rate log and people's labels."""
