import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ml.burner.simulation.campaign import Campaign
from ml.burner.simulation.scene import Scene
from ml.errors import InputError
from ml.pretrained import ALL_FILES
from tests import samples
from tests.installation import PASSWORD, Installation, lacking
from tests.samples import encoded, scene, write_zip

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def system_temporary_folder(monkeypatch):
    """A command moves it into the data folder, where a later test's servers could not reach it."""
    monkeypatch.setattr(tempfile, "tempdir", None)


@pytest.fixture(scope="session")
def shared_data():
    if not (folder := os.environ.get("FLAMEWEB_TEST_DATA")):
        pytest.skip("FLAMEWEB_TEST_DATA does not name the folder of real samples")
    return Path(folder).resolve(strict=True)


@pytest.fixture(scope="session")
def pretrained():
    try:
        for weights, file in ALL_FILES:
            weights.find(file)
    except InputError as error:
        lacking(str(error))


@pytest.fixture(scope="session")
def campaign():
    """Stable to 30 s, semi-stable to 55 s, out to 80 s, then back: all 3 s after the log."""
    feed = ((0, 63), (28, 63), (32, 42), (53, 40), (57, 0), (78, 0), (81, 40), (98, 42), (102, 63))
    return Campaign(feed=(*feed, (130, 63)), lag_s=3, scene=Scene(size=(96, 64)), frame_rate=8)


@pytest.fixture(scope="session")
def campaign_files(campaign, tmp_path_factory):
    """The campaign's video and its log."""
    return campaign.render(tmp_path_factory.mktemp("campaign"))


@pytest.fixture(scope="session")
def image_zip(tmp_path_factory):
    """Drawn scenes in train and test folders: 12 and 4 of each class."""
    return samples.image_zip(tmp_path_factory.mktemp("images") / "scenes.zip", train=12, test=4)


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path / "data")


@pytest.fixture(scope="session")
def trained_folder(tmp_path_factory, campaign_files, image_zip, pretrained):
    """A data folder with three models, twelve images to review, and three people."""
    installation = Installation(tmp_path_factory.mktemp("trained_folder") / "data")
    scenes = {f"yard/{n}.jpg": encoded(scene(200 + n, fire=n % 2)) for n in range(12)}
    yard = write_zip(installation.folder.with_name("yard.zip"), scenes)
    video, log = campaign_files
    installation.run("burner", "train", video, "--log", log, "--name=F3", "--method=handcrafted")
    doubtful = ("--method=paper", "--preset=quick", "--alpha=0.999999999999")
    installation.run("fire", "train", image_zip, "--name=Fire", *doubtful)
    installation.run("fire", "classify", yard, "--model=Fire", "--output", yard.with_suffix(".csv"))
    installation.run("fire", "train", image_zip, "--name=Sure", *doubtful[:2], "--alpha=0.5")
    installation.python(
        "from apps.accounts.models import User\n"
        "for name, role in ('pat', 'administrator'), ('ada', 'reviewer'), ('bo', 'reviewer'):\n"
        f"    User.objects.create_user(name, password={PASSWORD!r}, role=role)"
    )
    return installation.folder


@pytest.fixture(scope="session")
def trained_backup(trained_folder):
    Installation(trained_folder).run("backup", backup := trained_folder.with_name("backup"))
    return backup


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "trained_folder" in item.fixturenames:
            item.add_marker(pytest.mark.trained_folder)
            item.add_marker(pytest.mark.slow)
