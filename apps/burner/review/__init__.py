"""The review queue of burner clips."""
