"""The fire pages."""
