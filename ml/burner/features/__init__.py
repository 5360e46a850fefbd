"""From video to the numbers that describe each second."""
