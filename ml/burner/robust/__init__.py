"""The default method: a small network that is trained on augmented seconds, and its index."""
