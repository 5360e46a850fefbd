"""Scoring decisions against labels."""
