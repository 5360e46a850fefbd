"""Run a command with the tests' database on PostgreSQL, and their broker on Redis."""

import os
import subprocess
import sys

from tests.servers import postgres, redis

if __name__ == "__main__":
    with postgres() as database, redis() as broker:
        servers = {
            "FLAMEWEB_TEST_DATABASE_URL": database.url(),
            "FLAMEWEB_TEST_BROKER_URL": broker.url,
        }
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | servers).returncode)
