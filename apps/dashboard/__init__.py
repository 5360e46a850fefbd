"""What spans the apps: the home page, the demo and the server."""
