"""The product's own settings, on a throw-away data folder."""

import atexit
import os
import shutil
import tempfile

os.environ["FLAMEWEB_DATA_DIR"] = tempfile.mkdtemp(prefix="flameweb-tests-")
os.environ["TZ"] = "UTC"
atexit.register(shutil.rmtree, os.environ["FLAMEWEB_DATA_DIR"], ignore_errors=True)

from flameweb.settings import *  # noqa: E402, F403
from flameweb.settings import DATA_DIR, DATABASES  # noqa: E402

# A file, as in use: a job's heartbeat has a connection of its own.
DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "database" / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
