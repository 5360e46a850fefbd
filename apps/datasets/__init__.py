"""What people bring: uploads, recordings, logs, pictures and labels."""
