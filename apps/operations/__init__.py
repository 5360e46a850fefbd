"""Running an installation: the server, status, backup, verification, retention, the benchmark."""
