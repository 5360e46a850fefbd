"""Training the networks, then calibrating them and choosing the thresholds."""
