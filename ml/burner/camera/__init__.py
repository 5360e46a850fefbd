"""The camera's own faults, told apart from the flame's, and the region that a burner fills."""
