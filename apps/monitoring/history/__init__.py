"""What is kept of the past: the values behind the tags, coal rates, frames and clips."""
