"""Receiving files, before they are imported."""
