"""Connections to network cameras. No message from here holds an address, or its password."""
