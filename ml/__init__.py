"""Readers, networks and state models. Plain Python: nothing here imports Django."""
