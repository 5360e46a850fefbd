"""The review queue and the image grid, where people label images."""
