"""The stored values that tags are read from, and the coal rates that historians send."""
