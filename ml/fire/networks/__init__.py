"""The networks of the cascade."""
