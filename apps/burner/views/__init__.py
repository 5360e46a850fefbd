"""The burner pages."""
