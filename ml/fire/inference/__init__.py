"""Deciding on images with a trained model."""
