"""Connections to network cameras. No error message here holds an address or a password."""
