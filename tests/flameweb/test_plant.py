"""A plant's set-up: the compose file's commands as plain processes, on real servers."""

import json
import os
import shutil
import signal
import stat

import httpx2
import pytest

from tests.deployments import SECRETS, compose_config, deployed, finished
from tests.fault_drill import drill
from tests.installation import Installation, eventually
from tests.peers import free_port
from tests.servers import s3

pytestmark = pytest.mark.slow


RESULTS = ("burner/runs/1/csv/", "fire/runs/2/csv/", "datasets/2/labels/", "model-versions/")


def test_the_compose_file_is_valid_checks_every_service_and_has_no_default_secret():
    services = json.loads(compose_config("gpu", **SECRETS).stdout)["services"]

    assert {
        "web",
        "postgres",
        "redis",
        "cpu-worker",
        "gpu-worker",
        "scheduler",
        "monitor",
    } <= services.keys()
    assert all(service["healthcheck"]["test"] for service in services.values())
    for name, secret in SECRETS.items():
        assert compose_config("gpu", **{name: secret}).returncode


def test_a_laptop_moves_to_postgres_and_s3_where_workers_share_no_folder_and_back(
    trained_folder, trained_backup, campaign_files, tmp_path
):
    def results(site):
        return [site.api.get(path).raise_for_status().content for path in RESULTS[:-1]] + [
            site.api.get(RESULTS[-1]).json()
        ]

    def classify(site):
        """Upload a video over tus, and classify it with a model from the backup."""
        api, content = site.api, campaign_files[0].read_bytes()
        dataset = api.post("datasets/", json={"kind": "campaign", "burner": "F3"}).json()["id"]
        headers = {
            "Tus-Resumable": "1.0.0",
            "Upload-Length": str(len(content)),
            "Upload-Metadata": "filename YS5tcDQ=",
        }
        headers["Content-Type"] = "application/offset+octet-stream"
        api.post(
            f"datasets/{dataset}/uploads/", content=content, headers=headers
        ).raise_for_status()
        finished(api, api.post(f"datasets/{dataset}/import/").json())
        job = finished(
            api, api.post("burner/runs/", json={"dataset": dataset, "version": 1}).json()
        )
        return api.get(f"burner/runs/{job['result']['run']}/csv/").text

    log = tmp_path / "log"
    with s3() as storage:
        settings = storage | {"FLAMEWEB_LOG_FORMAT": "json", "FLAMEWEB_JOB_TIMEOUT_S": "6"}
        with deployed(
            tmp_path / "plant", log, plant=True, backup=trained_backup, apart=True, **settings
        ) as site:
            at_the_plant, predicted = results(site), classify(site)
            site.add_part("second", ["worker", "gpu"])
            training = {
                "dataset": 2,
                "name": "Long",
                "method": "paper",
                "preset": "quick",
                "seed": 1,
            }
            job = site.api.post("fire/trainings/", json=training).json()
            site.installation.run("backup", tmp_path / "backup")
            finished(site.api, job)
            site.installation.run("verify")
            site.installation.run("health", "monitor")
            assert (
                'flameweb_services{role="gpu"} 2.0'
                in site.api.get(site.api.base_url.join("/metrics")).text
            )
            assert not list((tmp_path / "plant").glob("*/files/*"))
        failed = Installation(
            tmp_path / "wrong", **storage | {"FLAMEWEB_S3_URL": "s3://absent"}
        ).attempt("monitor")

    records = [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]
    began, ended = [record for record in records if record.get("job") == job["id"]]
    assert (began["attempt"], ended["message"]) == (1, "Ended: Train Long")
    assert "The bucket in FLAMEWEB_S3_URL cannot be used" in failed.stderr
    with deployed(tmp_path / "back", log, plant=False, backup=tmp_path / "backup") as site:
        site.api.post(f"jobs/{job['id']}/cancel/")
        assert (results(site), classify(site)) == (at_the_plant, predicted)
    assert at_the_plant[1] == trained_folder.with_name("yard.csv").read_bytes()


def test_the_short_drill(trained_backup, tmp_path):
    kills = ["database", "broker", "web"]

    happened = drill(trained_backup, tmp_path / "log", plant=True, kills=kills)

    assert happened["kills"] == dict.fromkeys(kills, 1)


def test_each_gpu_gets_a_worker_of_its_own(installation, tmp_path):
    listing = "0, GPU-aa, Card A\n1, GPU-bb, Card B\n2, GPU-cc, Card C"
    (mock := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'")
    mock.chmod(stat.S_IRWXU)
    installation.environment |= {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "CUDA_VISIBLE_DEVICES": "0,2",
    }
    announced = (
        "from apps.jobs.heartbeat import running_services\n"
        "print(*running_services().values_list('gpu', flat=True))"
    )

    installation.new_token()
    with installation.start("worker", "gpu") as worker:
        try:
            eventually(
                lambda: installation.python(announced) == "Card A (number 0) Card C (number 2)\n"
            )
        finally:
            worker.send_signal(signal.SIGTERM)


def test_behind_tls_the_deployment_checks_are_clean_and_the_pages_are_guarded(tmp_path):
    installation = Installation(tmp_path / "data", FLAMEWEB_PUBLIC_URL="https://flames.example")

    assert "no issues (0 silenced)" in installation.run("check", "--deploy")
    with installation.serving("--web-only") as server:
        page = httpx2.get(f"{server.address}/account/sign-in/", headers={"Host": "flames.example"})
        assert httpx2.get(f"{server.address}/healthz").json() == {"status": "ok"}
        assert server.setup_link().startswith("https://flames.example/setup/")

    assert "Secure" in page.headers["Set-Cookie"]
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        (
            "DATABASE_URL",
            "mysql://root:kiln77@127.0.0.1/x",
            "must be an address that begins with postgresql://",
        ),
        (
            "DATABASE_URL",
            "postgresql://root:kiln77@127.0.0.1:{port}/x",
            "The database cannot be used",
        ),
        ("WEIGHTS_DIR", "/nowhere", "which is not a folder"),
    ],
)
def test_a_bad_setting_is_explained_in_one_line_without_its_password(tmp_path, name, value, words):
    setting = {f"FLAMEWEB_{name}": value.format(port=free_port())}

    (line,) = Installation(tmp_path / "data", **setting).attempt("scheduler").stderr.splitlines()

    assert words in line
    assert "kiln77" not in line


def test_with_weights_from_a_folder_nothing_asks_for_any_address(
    installation, image_zip, trained_folder, tmp_path
):
    shutil.copytree(
        trained_folder / "cache", installation.folder / "cache"
    )  # its checkpoints save time
    installation.run("weights", tmp_path / "weights")
    installation.cut_off()
    arguments = ("fire", "train", image_zip, "--name=Fire", "--preset=quick")

    assert installation.attempt(*arguments).returncode == 9
    installation.environment["FLAMEWEB_WEIGHTS_DIR"] = str(tmp_path / "weights")
    assert "Saved Fire:1" in installation.run(*arguments)
    assert "Saved Fire:2" in installation.run(*arguments, "--method=guarded")
