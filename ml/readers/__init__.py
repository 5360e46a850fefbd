"""Readers for the files that people bring: video, images, archives, logs and labels."""
