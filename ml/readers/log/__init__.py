"""Historian exports. `reading.Log` is the way in."""
