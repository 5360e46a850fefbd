"""A run's states on a time axis, as the pages draw them."""
