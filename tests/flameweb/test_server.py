import os
import signal
import subprocess
import sys
import sysconfig
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from django.core.management import call_command

from tests.installation import Installation, eventually, is_running

pytestmark = pytest.mark.slow


CHECKOUT = Path(__file__).parents[2]


def test_the_server_is_safe_by_default_and_ctrl_c_stops_every_process(installation):
    with installation.serving() as server:
        assert server.address.startswith("http://127.0.0.1:")
        foreign = urllib.request.Request(server.address, headers={"Host": "elsewhere.example"})
        with pytest.raises(urllib.error.HTTPError, match="400") as raised:
            urllib.request.urlopen(foreign)
        assert b"Traceback" not in raised.value.read()
        children = server.descendants()

    assert len(children) == 5
    assert server.process.returncode == 0
    assert not any(map(is_running, children))


def test_nothing_outlives_a_server_that_is_killed_outright(installation):
    with installation.serving() as server:
        children = server.descendants()
        server.process.kill()

    assert eventually(lambda: not any(map(is_running, children)))


def test_a_job_whose_worker_is_killed_is_picked_up_again(tmp_path):
    with Installation(tmp_path / "data", FLAMEWEB_JOB_TIMEOUT_S="6").serving() as server:
        # The demo is long enough to be interrupted. Its command holds the first attempt.
        with server.installation.start("demo") as command:
            eventually(lambda: server.api("jobs/")["count"])
            command.kill()
        working = eventually(lambda: server.process_of("runjob 1 2"))
        os.kill(server.process_of("worker gpu"), signal.SIGKILL)
        eventually(lambda: not is_running(working))

        again = eventually(lambda: server.process_of("runjob 1 3"))
        assert server.api("jobs/1/cancel/", {})["status"] == "cancelled"
        assert eventually(lambda: not is_running(again))


def test_the_web_process_imports_neither_torch_nor_opencv(installation):
    script = """
import sys, django
django.setup()
from django.urls import get_resolver
get_resolver().reverse_dict
import flameweb.server
from drf_spectacular.generators import SchemaGenerator
SchemaGenerator().get_schema(public=True)
print(*sys.modules)
"""
    environment = installation.environment | {"DJANGO_SETTINGS_MODULE": "flameweb.settings"}

    loaded = subprocess.check_output(
        [sys.executable, "-c", script], env=environment, text=True
    ).split()

    assert {"apps.burner.views.runs", "apps.fire.api"} <= set(loaded)
    assert not {"torch", "cv2"} & set(loaded)


def test_the_openapi_schema_is_valid(db, tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yml")

    assert "/api/v1/burner/runs/{id}/seconds/" in (tmp_path / "schema.yml").read_text()


def test_a_wheel_serves_its_pages_and_assets_outside_the_checkout(tmp_path):
    target = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target, CHECKOUT],
        check=True,
    )
    # -S: the checkout's own editable install, a .pth file, must not stand in for the wheel.
    libraries = os.pathsep.join([str(target), sysconfig.get_path("purelib")])
    program = (sys.executable, "-S", "-P", "-m", "flameweb")

    with Installation(tmp_path / "data", program, PYTHONPATH=libraries).serving() as server:
        paths = ("/static/css/base.css", "/static/plotly/plotly.min.js")
        for address in (server.setup_link(), *(server.address + path for path in paths)):
            with urllib.request.urlopen(address) as response:
                assert len(response.read()) > 1000
