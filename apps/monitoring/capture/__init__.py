"""From a camera's pictures to a recorded state for each second."""
