"""Django's SQLite backend, tuned to hold the write lock briefly."""
