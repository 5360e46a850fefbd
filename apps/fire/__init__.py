"""Training and runs of fire models."""
