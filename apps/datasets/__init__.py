"""Datasets and their contents: uploads, recordings, logs, pictures and labels."""
