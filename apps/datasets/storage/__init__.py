"""Where a dataset's files and rows are kept."""
