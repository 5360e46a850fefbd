"""Training and runs of burner models."""
