"""Background jobs, stored as database rows that workers claim."""
