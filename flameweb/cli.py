"""The `flameweb` command."""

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
  inspect PATH       show what is understood of a video, a log or a set of images
  burner train       learn a burner's states from its video
  burner classify    turn video into a state for each second
  fire train         learn fire from folders of images
  fire classify      decide on images and video frames
  model promote      put a model version in production; `model rollback` takes that back
  model export       write a model version to a file; `model import` reads it
  reprocess          decide a range of a burner's tags again
  token create       make a token for the REST API; also `token list` and `token revoke`
  certificate show   show the OPC UA certificate; also `certificate export` and `renew`
  changepassword     set a user's password
  backup, restore    copy everything to a folder, and back
  verify             check the stored files against their hashes
  retention          show or set how long history is kept
  benchmark          time this machine, beside plain baselines
  weights            download the pretrained weights, for a closed network
  worker, scheduler, monitor, opcua    the parts of `serve`, to run apart

Data are kept under FLAMEWEB_DATA_DIR. `flameweb help --commands` also lists Django's commands."""

# Jobs share the cores. Threads that spin long while they wait make two jobs many times slower,
# but those that never spin fall asleep between one layer and the next.
THREAD_WAITING = {
    "OMP_WAIT_POLICY": "PASSIVE",
    "GOMP_SPINCOUNT": "1000",
    "OPENBLAS_THREAD_TIMEOUT": "4",  # NumPy's, which would hold up torch's
}


def main() -> None:
    end_with_parent()
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(OVERVIEW)
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "flameweb.settings"
    for name, value in THREAD_WAITING.items():
        os.environ.setdefault(name, value)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        import_module("flameweb.settings")  # Django would report a fault in them as a traceback
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    execute_from_command_line(["flameweb", *sys.argv[1:]])
