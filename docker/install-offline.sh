#!/bin/sh
# `make offline` puts this beside the wheels. It installs FlameWeb from them, with no network.
set -eu
cd "$(dirname "$0")"
"${PYTHON:-python3}" -m venv .venv
.venv/bin/pip install --no-index --find-links wheels flameweb
echo "Start it with: FLAMEWEB_WEIGHTS_DIR='$PWD/weights' '$PWD/.venv/bin/flameweb' serve"
