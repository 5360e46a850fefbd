"""From uploaded files to recordings, logs, pictures and labels."""
