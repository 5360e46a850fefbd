"""The OPC UA server's certificate. It changes only when a person replaces it."""
