"""The fault drill: people and programs at work, while parts are killed and the disk fills."""

import ast
import base64
import hashlib
import itertools
import os
import random
import signal
import subprocess
import tempfile
import time
import uuid
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2
import numpy as np
import pytest
from PIL import Image

from tests.deployments import deployed, finished
from tests.installation import descendants, eventually
from tests.peers import in_a_thread, mjpeg_camera
from tests.samples import encoded, scene

TUS = {"Tus-Resumable": "1.0.0", "Content-Type": "application/offset+octet-stream"}
PIECE = 1500
CAMERA = """
from apps.monitoring.services import Camera, save_camera
save_camera(Camera(name="Yard", pinned_id=3, address="{}"), user=None)
"""
TRAINING = {"dataset": 2, "name": "Drilled", "method": "paper", "preset": "quick"}


@contextmanager
def small_disk():
    """A folder on a file system of its own, which can be filled."""
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4g", "tmpfs", folder]).returncode:
            pytest.skip("The drill needs the right to mount a small file system")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Drill:
    def __init__(self, site, seed):
        self.site, self.api, self.random = site, site.api, random.Random(seed)
        self.uploaded, self.labelled, self.notices, self.killed = {}, Counter(), set(), Counter()

    def call(self, method, url, **options):
        """Again and again, as a patient client would, until the server itself answers."""

        def answer():
            with suppress(httpx2.TransportError):
                response = self.api.request(method, url, **options)
                return [response] if response.status_code < 500 else None

        return eventually(answer, timeout_s=180)[0]

    def upload(self, stop):
        for number in itertools.count():
            if stop.wait(2):
                return
            content, name = encoded(scene(1000 + number, fire=True)), f"drill/{number}.jpg"
            headers = {
                "Upload-Length": str(len(content)),
                "Upload-Metadata": f"filename {base64.b64encode(name.encode()).decode()}",
            }
            if (begun := self.call("POST", "datasets/3/uploads/", headers=TUS | headers)).is_error:
                continue  # refused for lack of room
            url = begun.headers["Location"].removeprefix("/api/v1/")
            while True:
                at = int(self.call("HEAD", url, headers=TUS).headers["Upload-Offset"])
                piece = {
                    "content": content[at : at + PIECE],
                    "headers": TUS | {"Upload-Offset": str(at)},
                }
                if self.call("PATCH", url, **piece).headers.get("Upload-Offset") == str(
                    len(content)
                ):
                    break
            self.uploaded[name] = hashlib.sha256(content).hexdigest()
            if number % 3 == 0:
                self.call("POST", "datasets/3/import/")

    def label(self, stop):
        pictures = [
            each["id"] for each in self.call("GET", "pictures/?dataset=3").json()["results"][:12]
        ]
        while not stop.wait(0.3):
            picture = self.random.choice(pictures)
            answer = {"pictures": [picture], "label": "unclear", "batch": str(uuid.uuid4())}
            self.labelled[picture] += self.call("POST", "answers/", json=answer).is_success

    def train(self, stop):
        """Keeps one training going."""
        seeds = itertools.count(1)
        while not stop.wait(0.5):
            jobs = self.call("GET", "jobs/?kind=fire.train").json()["results"]
            self.notices.update(notice for job in jobs for notice in job["notices"])
            if all(job["finished_at"] for job in jobs):
                self.call("POST", "fire/trainings/", json=TRAINING | {"seed": next(seeds)})

    def kill(self, name=None):
        parts = self.site.parts
        children = {
            " ".join(line.split("flameweb ")[-1].split()[: 1 + ("worker" in line)]): pid
            for name, part in parts.items()
            if name not in ("database", "broker")
            for pid, line in descendants(part.process.pid).items()
            if "-m flameweb" in line
        }
        name = name or self.random.choice(
            sorted({*parts, *children, *["messages"] * ("broker" not in parts)})
        )
        self.killed[name] += 1
        if name in parts:
            parts[name].kill()
            time.sleep(self.random.uniform(0, 2))
        elif name in children:
            with suppress(ProcessLookupError):
                os.kill(children[name], signal.SIGKILL)
        else:  # the folder is the broker
            for message in (self.site.installation.folder / "broker").glob("*.msg"):
                message.unlink(missing_ok=True)
        self.revive()

    def revive(self):
        """As Docker's restart policy would."""
        for part in self.site.parts.values():
            part.start()

    def kill_a_training_that_has_a_checkpoint(self):
        folder = self.site.installation.folder / "cache" / "training"
        eventually(lambda: list(folder.glob("*.safetensors")), timeout_s=180)
        for part in self.site.parts.values():
            for pid, line in descendants(part.process.pid).items():
                if "runjob" in line:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
        eventually(lambda: any("resumed" in notice for notice in self.notices), timeout_s=180)

    def fill_the_disk(self, seconds):
        filler = self.site.installation.folder.with_name("filler")
        with filler.open("wb", buffering=0) as file:
            with suppress(OSError):  # others write too, so the room left cannot be known ahead
                while True:
                    file.write(bytes(2**24))
            until = time.monotonic() + seconds
            while time.monotonic() < until:
                try:
                    file.write(bytes(2**20))
                except OSError:
                    time.sleep(0.05)
        filler.unlink()

    def settle(self):
        def idle():
            self.revive()
            return all(
                job["finished_at"] for job in self.call("GET", "jobs/?limit=9999").json()["results"]
            )

        eventually(idle, timeout_s=400)
        if (importing := self.call("POST", "datasets/3/import/")).is_success:
            finished(self.api, importing.json())

    def check(self):
        installation, api = self.site.installation, self.api
        facts = ast.literal_eval(
            installation.python("""
from django.db.models import Count
from apps.datasets.models import Picture
from apps.registry.models import ModelVersion
from apps.registry.services import load_bundle
pictures = Picture.objects.filter(dataset=3)
print({
    "files": list(pictures.filter(source="drill").values_list("path", "stored")),
    "labels": dict(pictures.values_list("pk").annotate(Count("label_history"))),
    "versions": [v.job_id for v in ModelVersion.objects.filter(name="Drilled") if load_bundle(v)],
})""")
        )
        jobs = api.get("jobs/?limit=9999").json()["results"]
        trained = [
            job["id"] for job in jobs if job["title"] == "Train Drilled" and not job["error"]
        ]
        assert self.uploaded
        assert sorted(facts["files"]) == sorted(self.uploaded.items())
        assert +Counter(facts["labels"]) == +self.labelled != {}
        assert all(job["status"] == "succeeded" or job["error"] for job in jobs)
        assert [job["error"] for job in jobs if "an internal error" in job["error"]] == []
        assert sorted(facts["versions"]) == sorted(trained)
        installation.run("verify")
        eventually(
            lambda: (
                api.get("tags/current/?tag=camera.Yard.health").json()["results"][0]["name"] == "ok"
            )
        )
        return {
            "kills": dict(self.killed),
            "uploads": len(self.uploaded),
            "labels": self.labelled.total(),
            "jobs": dict(Counter(job["error"][:24] or job["status"] for job in jobs)),
            "models": len(trained),
        }


def drill(backup, log, *, plant, kills, seed=0):
    """`kills` are parts by name; None picks one at random. Return what happened."""
    rng, view = np.random.default_rng(seed), np.asarray(scene(40, fire=False))

    def jpeg():
        return encoded(
            Image.fromarray((view + rng.normal(0, 4, (120, 160, 1))).clip(0, 255).astype(np.uint8))
        )

    settings = {"FLAMEWEB_JOB_TIMEOUT_S": "9", "FLAMEWEB_CHECKPOINT_EVERY_S": "1"}
    with ExitStack() as stack:
        folder = stack.enter_context(small_disk())
        site = stack.enter_context(
            deployed(folder, log, plant=plant, database_in=folder, backup=backup, **settings)
        )
        site.installation.python(CAMERA.format(stack.enter_context(mjpeg_camera(jpeg))))
        run = Drill(site, seed)
        with in_a_thread(run.upload), in_a_thread(run.label), in_a_thread(run.train):
            run.kill_a_training_that_has_a_checkpoint()
            for number, name in enumerate(kills):
                time.sleep(run.random.uniform(1, 6))
                run.kill(name)
                if number == len(kills) // 2:
                    run.fill_the_disk(6)
                    run.revive()
        run.settle()
        return run.check()
