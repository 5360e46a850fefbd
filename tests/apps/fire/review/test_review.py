import csv
import io
import uuid
import zipfile

import numpy as np
import pytest

from apps.datasets.labels import voting
from apps.datasets.models import DatasetKind, Picture
from apps.fire.selectors import DecisionCounts
from ml.fire.evaluation.scoring import PAPER_ALPHAS, Evaluation
from tests.apps.fire_runs import add_fire_run, image_set

JSON = "application/json"


def test_undo_puts_back_label_and_author_but_never_over_a_later_label(people):
    ada, bo, cy, _ = people
    one, other = image_set(2).pictures.values_list("pk", flat=True)
    voting.answer([one, other], "fire", user=ada)
    earlier = voting.answer([one, other], "unclear", user=bo).batch
    later = voting.answer([one], "non_fire", user=bo).batch
    voting.answer([other], "non_fire", user=cy)

    voting.undo(later, user=cy)
    assert Picture.objects.get(pk=one).label == "non_fire"
    assert [voting.undo(batch, user=bo) for batch in (later, earlier)] == [0, 1]

    assert list(Picture.objects.values_list("label", "labelled_by")) == [
        ("fire", ada.pk),
        ("non_fire", cy.pk),
    ]
    assert Picture.objects.get(pk=one).label_history.count() == 5


def test_an_answer_labels_only_the_pictures_that_it_lists_and_counts_once(api):
    dataset = image_set(3)
    dataset.pictures.update(fingerprint=0, group=0)
    first = dataset.pictures.first()
    request = {"pictures": [first.pk], "label": "fire", "with_twins": True, "batch": uuid.uuid4()}

    replies = [api.post("/api/v1/answers/", request, JSON).json() for _ in range(2)]

    assert [reply["count"] for reply in replies] == [1, 1]
    assert [picture.label for picture in Picture.objects.all()] == ["fire", "", ""]
    assert first.label_history.count() == 1


@pytest.mark.parametrize("kind", ["kept_live", "double_review"])
def test_not_even_an_engineer_labels_a_camera_or_a_double_review_by_folder(engineer, kind):
    dataset = image_set(3, **{kind: True})

    engineer.post(f"/data/{dataset.pk}/label-folder/", {"folder": "folder 0", "label": "fire"})

    assert not dataset.pictures.exclude(label="").exists()
    assert "All fire" not in engineer.get(dataset.get_absolute_url()).text


def test_counting_in_the_database_gives_what_counting_each_decision_gives():
    rng = np.random.default_rng(0)
    chances = [0.5, 0.75, 0.9, 0.25, *rng.beta(0.4, 0.4, 296)]
    run = add_fire_run(image_set(300, labels=rng.choice(["fire", "non_fire"], 300)), chances)
    rows = list(run.decisions.select_related("picture"))

    grouped = DecisionCounts(run, PAPER_ALPHAS).evaluation()

    plain = Evaluation(rows, [row.picture.label == "fire" for row in rows])
    assert grouped.summary() == plain.summary()
    assert list(map(grouped.at_alpha, PAPER_ALPHAS)) == list(map(plain.at_alpha, PAPER_ALPHAS))


def test_each_cell_of_a_matrix_opens_as_many_images_as_it_counts(engineer):
    labels = ["fire"] * 3 + ["non_fire"] * 7
    run = add_fire_run(image_set(11, labels=labels), [0.95, 0.2, 0.3, *[0.7] * 3, *[0.01] * 4, 0.6])

    opened = [[len(engineer.get(url).context["page"]) for url in row] for row in run.matrix_links()]

    assert (
        opened
        == DecisionCounts(run).evaluation().summary()["cascade"]["matrix"]
        == [[1, 2], [3, 4]]
    )
    for query, count in (("disagreement=label", 5), ("source=folder 3&label=none", 1)):
        assert len(engineer.get(f"{run.grid_url}&{query}").context["page"]) == count


def test_a_comparison_leaves_out_what_was_trained_on_and_tests_the_rest(engineer):
    dataset = image_set(40, labels=["fire"] * 40)
    old = add_fire_run(dataset, [0.1] * 12 + [0.9] * 28)
    new = add_fire_run(dataset, [0.9] * 39 + [0.1])
    new.decisions.filter(picture__in=dataset.pictures.all()[:2]).update(trained_on=True)

    page = engineer.get(f"/fire/models/{new.version_id}/compare/?old={old.version_id}")

    outcome = page.context["outcome"]
    assert (outcome["overlap"], outcome["total"]) == (2, 38)
    assert outcome["difference"] == {
        "fixed": 10,
        "broken": 1,
        "p_value": pytest.approx(2 * 12 / 2**11),
        "too_few": False,
        "conclusion": "better",
    }
    assert len(engineer.get(outcome["all_changes"]).context["page"]) == 11
    assert len(engineer.get(outcome["sides"][0]["cells"][0][1]).context["page"]) == 10


def test_exported_labels_and_images_import_again_as_they_were(api, imported, tmp_path):
    dataset = image_set(4, labels=["non_fire", "fire", "unclear"])
    dataset.pictures.filter(label="fire").update(path="../../=cmd|calc.JPG", split="test")

    table = api.get(f"/api/v1/datasets/{dataset.pk}/labels/", headers={"Accept": "text/csv"})
    (path := tmp_path / "set.zip").write_bytes(
        api.get(f"/api/v1/datasets/{dataset.pk}/images/").getvalue()
    )

    rows = list(csv.DictReader(io.StringIO(table.getvalue().decode())))
    assert [row["label"] for row in rows] == ["non_fire", "fire", "unclear"]
    assert zipfile.ZipFile(path).namelist()[1].endswith("-cmdcalc.jpg")
    again = imported(path, kind=DatasetKind.IMAGES).pictures
    assert set(again.values_list("stored", "label")) == set(
        dataset.pictures.filter(label__endswith="fire").values_list("stored", "label")
    )
    assert again.get(label="fire").split == "test"
