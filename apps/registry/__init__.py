"""Numbered, immutable model versions."""
