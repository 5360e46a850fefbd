"""From an image to fire, not fire, or look again."""
