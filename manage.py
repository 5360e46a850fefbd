#!/usr/bin/env python
"""FlameWeb's commands. Installed, this is `flameweb`."""

from flameweb.cli import main

if __name__ == "__main__":
    main()
