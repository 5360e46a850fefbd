"""The `flameweb` command."""

import io
import os
import sys
from importlib import import_module

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from apps.jobs.subprocesses import end_with_parent

OVERVIEW = """\
usage: flameweb COMMAND [--help]

  serve              start the web server, the workers and the monitor
  demo               train and classify a simulated campaign
  inspect PATH       show how FlameWeb reads a video, a log or a set of images
  burner train       train a model of a burner's states on its video
  burner classify    turn video into a state for each second
  fire train         train a fire model on folders of images
  fire classify      look for fire and smoke in images and video; try --model ready
  model promote      put a model version in production; `model rollback` undoes it
  model export       write a model version to a file; `model import` reads it
  reprocess          classify a period of a burner's video again, and update its tags
  token create       make a token for the REST API; also `token list` and `token revoke`
  certificate show   show the OPC UA certificate; also `certificate export` and `renew`
  changepassword     set a user's password
  backup, restore    copy everything to a folder, and back
  verify             check the stored files against their hashes
  retention          show or set how long history is kept
  benchmark          measure FlameWeb's speed on this machine
  weights            download the pretrained weights, for a network with no internet
  worker, scheduler, monitor, opcua    run one part of `serve` by itself

Data are kept under FLAMEWEB_DATA_DIR. `flameweb help --commands` also lists Django's commands."""

# Jobs share the cores. If idle threads busy-wait for long, two jobs at once are many times slower.
# If they never busy-wait, they must be woken for each layer of a network. So they wait briefly.
THREAD_WAIT_SETTINGS = {
    "OMP_WAIT_POLICY": "PASSIVE",
    "GOMP_SPINCOUNT": "1000",
    "OPENBLAS_THREAD_TIMEOUT": "4",  # NumPy's idle threads would otherwise delay torch's
}


def main() -> None:
    end_with_parent()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(OVERVIEW)
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "flameweb.settings"
    for name, value in THREAD_WAIT_SETTINGS.items():
        os.environ.setdefault(name, value)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        import_module("flameweb.settings")  # Django would report a fault in them as a traceback
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    execute_from_command_line(["flameweb", *sys.argv[1:]])
