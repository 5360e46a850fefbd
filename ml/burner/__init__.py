"""From furnace video to a timeline of burner states."""
