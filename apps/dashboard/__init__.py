"""The home page, the first set-up and the demo."""
