"""Long work, as rows that workers claim."""
