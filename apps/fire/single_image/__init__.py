"""Deciding on one image, while the REST client that sent it waits."""
