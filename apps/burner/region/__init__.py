"""Suggesting a region of interest from a campaign's video, for a person to accept."""
