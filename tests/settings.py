"""The product's own settings, on a throw-away data folder."""

import atexit
import os
import shutil
import tempfile

os.environ["FLAMEWEB_DATA_DIR"] = tempfile.mkdtemp(prefix="flameweb-tests-")
# Never an installation's own servers, which a developer's shell may name.
for name in ("DATABASE_URL", "BROKER_URL", "S3_URL", "SMTP_URL", "PUBLIC_URL", "OPCUA_URL"):
    os.environ.pop(f"FLAMEWEB_{name}", None)
    if address := os.environ.get(f"FLAMEWEB_TEST_{name}"):
        os.environ[f"FLAMEWEB_{name}"] = address
for name in ("ENCRYPTION_KEY", "OPCUA_HOSTS", "OPCUA_CERTIFICATE", "OPCUA_PRIVATE_KEY"):
    os.environ.pop(f"FLAMEWEB_{name}", None)
os.environ["TZ"] = "UTC"
atexit.register(shutil.rmtree, os.environ["FLAMEWEB_DATA_DIR"], ignore_errors=True)

from apps.core.data_folder import FOLDERS  # noqa: E402
from flameweb.settings import *  # noqa: E402, F403
from flameweb.settings import DATA_DIR, DATABASES  # noqa: E402

for name in FOLDERS:
    (DATA_DIR / name).mkdir()
# A file, as in use: a job's heartbeat has a connection of its own.
if "FLAMEWEB_DATABASE_URL" not in os.environ:
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "database" / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
