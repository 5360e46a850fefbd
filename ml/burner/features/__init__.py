"""Feature extraction: from video to a feature vector for each second."""
