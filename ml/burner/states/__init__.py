"""From each second's features to a state: the HMM and the methods compared with it."""
