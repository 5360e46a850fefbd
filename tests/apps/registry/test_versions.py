import io

import pytest
from django.core.management import call_command

from apps.burner.models import Run
from apps.jobs.models import Status
from apps.plant.services import get_or_create_burner
from apps.registry import promotion
from apps.registry.models import Alias, ModelVersion
from apps.registry.services import delete_version, find_version
from ml.errors import InputError
from tests.apps.burner_runs import add_burner_run, campaign_of
from tests.apps.scripted_cameras import ScriptedCamera


@pytest.fixture
def versions():
    dataset = campaign_of(10)
    return [add_burner_run(dataset, [0] * 10, [0] * 10).version for _ in range(3)]


@pytest.fixture
def exported(api, work, imported, campaign_files):
    request = {"dataset": imported(*campaign_files).pk, "name": "F3", "method": "handcrafted"}
    api.post("/api/v1/burner/trainings/", request)
    run = Run.objects.get(pk=work().result["run"])
    return run, api.get(f"/api/v1/model-versions/{run.version_id}/export/").getvalue()


def test_each_roll_back_undoes_one_more_promotion(versions):
    replaces = None
    for version in versions:
        alias, replaces = (
            promotion.promote(version, name="F3", replaces=replaces, user=None),
            version.pk,
        )

    for earlier in (versions[1], versions[0]):
        alias = promotion.roll_back(alias, replaces=alias.version_id, user=None)
        assert find_version("burner", "F3@production") == earlier

    with pytest.raises(InputError, match="before this one"):
        promotion.roll_back(alias, replaces=alias.version_id, user=None)
    assert alias.history.count() == 5
    with pytest.raises(InputError, match="in use by: the history of F3@production"):
        delete_version(versions[2], user=None)


def test_a_promotion_is_refused_if_production_changed_since_the_comparison(versions):
    promotion.promote(versions[0], name="F3", replaces=None, user=None)

    with pytest.raises(InputError, match="F3 v1 is in production now"):
        promotion.promote(versions[1], name="F3", replaces=None, user=None)


def test_each_burner_has_its_own_alias_until_it_joins_a_group(versions, engineer):
    group = promotion.promote(versions[0], name="Layer F", replaces=None, user=None)
    promotion.promote(versions[1], name="F4", replaces=None, user=None)
    assert promotion.default_alias_name(versions[2]) == "Layer F"

    engineer.post(group.get_absolute_url(), {"burners": [get_or_create_burner("F4").pk]})

    assert Alias.objects.get(assignments__burner__name="F4") == group
    assert promotion.default_alias_name(versions[2]) == "F3"


def test_a_version_in_use_is_not_deleted_and_its_users_are_named(versions, engineer):
    promotion.promote(versions[0], name="F3", replaces=None, user=None)

    pages = [engineer.post(f"/models/{v.pk}/delete/", follow=True).text for v in versions[:2]]

    assert "F3 v1 is in use by: F3@production." in pages[0]
    assert list(ModelVersion.objects.all()) == [versions[2], versions[0]]


def test_an_exported_version_imports_elsewhere_with_the_same_predictions(
    exported, installation, campaign_files, api, tmp_path
):
    run, content = exported
    (tmp_path / "f3.zip").write_bytes(content)

    installation.run("model", "import", tmp_path / "f3.zip")
    video, log = campaign_files
    installation.run("burner", "classify", video, "--log", log, "--model=F3", "--output=out.csv")

    assert (tmp_path / "out.csv").read_bytes() == api.get(
        f"/api/v1/burner/runs/{run.pk}/csv/"
    ).getvalue()


def test_an_imported_version_has_a_page_and_a_damaged_one_is_refused(exported, engineer, work):
    _, content = exported
    flipped = bytearray(content)
    flipped[-2000] ^= 1

    for damaged in (flipped, content[:-100], b"not a zip"):
        engineer.post("/models/import/", {"file": io.BytesIO(damaged)})
        assert "damaged" in work(expect=Status.FAILED).error
    engineer.post("/models/import/", {"file": io.BytesIO(content)})

    assert "where it is called F3 v1" in engineer.get(work().result_url).text
    assert ModelVersion.objects.count() == 2


def test_a_burners_camera_follows_each_promotion_and_roll_back_made_over_rest(api, engineer):
    camera = ScriptedCamera()
    first, second = camera.version, add_burner_run(campaign_of(1), [0], [0]).version

    def in_use():
        return api.get(f"/api/v1/cameras/{camera.camera.pk}/").json()["version"]

    fields = {"name": "North", "model": f"version-{second.pk}", "keep_days": 1}
    page = engineer.post(camera.camera.get_edit_url(), fields)
    assert "F3 v1 is in production for F3" in page.text
    assert in_use() == first.pk
    for _ in range(2):
        alias = api.post(f"/api/v1/model-versions/{second.pk}/promote/").json()
    assert (in_use(), alias["burners"]) == (second.pk, [camera.camera.burner_id])
    back = f"/api/v1/aliases/{alias['id']}/roll-back/"
    assert [api.post(back, {"replaces": second.pk}).status_code for _ in range(2)] == [200, 400]
    assert in_use() == first.pk


def test_a_burners_camera_cannot_be_left_without_a_model(engineer):
    ScriptedCamera()
    page = Alias.objects.get().get_absolute_url()

    for address in (page, f"{page}delete/"):
        assert "would be left with no model" in engineer.post(address, follow=True).text


def test_promoting_for_one_burner_never_changes_another(versions, capsys):
    f3, f4 = get_or_create_burner("F3"), get_or_create_burner("F4")

    call_command("model", "promote", "burner", "F3:1", "--burner=F4")
    call_command("model", "promote", "burner", "F3:2")

    assert [promotion.alias_of(each).version for each in (f4, f3)] == versions[:2]
    assert "F3@production is F3:2. It serves F3." in capsys.readouterr().out
    with pytest.raises(SystemExit, match='no burner "F44"'):
        call_command("model", "promote", "burner", "F3:3", "--burner=F44")
    promotion.assign_burners(promotion.alias_of(f3), [f3, f4], user=None)
    with pytest.raises(SystemExit, match="also serves F3"):
        call_command("model", "promote", "burner", "F3:3", "--burner=F4")
    with pytest.raises(SystemExit, match="also serves F4"):
        call_command("model", "promote", "burner", "F3:3")
    with pytest.raises(SystemExit, match="also serves F3"):
        call_command("model", "rollback", "burner", "F4")
    call_command("model", "promote", "burner", "F3:3", "--burner=F4", "--alias=F4 alone")
    assert [promotion.alias_of(each).version for each in (f3, f4)] == versions[1:]
