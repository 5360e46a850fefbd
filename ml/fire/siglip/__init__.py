"""The default fire method: frozen SigLIP, which starts from phrases and learns from labels."""
