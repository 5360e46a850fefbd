import csv
import io
import uuid
import zipfile
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from apps.accounts.models import Role, User
from apps.datasets.labels import voting
from apps.datasets.models import DatasetKind, Picture
from apps.fire.models import ReviewLease
from apps.fire.review import queue
from apps.fire.selectors import DecisionCounts
from apps.fire.spot_checks import spot_check_error
from ml.fire.evaluation.scoring import PAPER_ALPHAS, Evaluation
from tests.apps.fire_runs import add_fire_run, image_set

JSON = "application/json"


@pytest.fixture
def people():
    roles = {"ada": Role.REVIEWER, "bo": Role.REVIEWER, "cy": Role.REVIEWER, "eng": Role.ENGINEER}
    return [User.objects.create(username=name, role=role) for name, role in roles.items()]


def claims(run, reviewer, count, **settings):
    return [
        decision.picture_id for decision, _ in queue.claim(run, reviewer, count=count, **settings)
    ]


def test_the_queue_gives_the_least_sure_image_first_and_spot_checks_the_confident(people):
    run = add_fire_run(image_set(104), [0.85, 0.5, 0.3, 0.55, *[0.99] * 100])

    cards = [card for _ in range(2) for card, _ in queue.claim(run, people.pop(), count=20)]

    assert [card.p_fire for card in cards if not card.audit] == [0.5, 0.55, 0.3, 0.85]
    assert [card.p_fire for card in cards if card.audit] == [0.99] * 20
    for number, card in enumerate(card for card in cards if card.audit):
        voting.answer([card.picture_id], "fire" if number > 1 else "non_fire", user=people[0])
    error = spot_check_error(run)
    assert (error["value"], round(error["low"], 3), round(error["high"], 3)) == (0.1, 0.028, 0.301)


def test_an_image_goes_to_another_reviewer_only_when_released_or_its_lease_ends(people):
    ada, bo, cy, _ = people
    run = add_fire_run(image_set(4), [0.5, 0.6, 0.7, 0.8])
    first, second, third, fourth = run.dataset.pictures.values_list("pk", flat=True)

    assert claims(run, ada, 3) == [first, second, third]
    assert claims(run, ada, 3, claimed=[second, third], skipped=[first, fourth]) == []
    assert claims(run, bo, 3) == [first, fourth]
    ReviewLease.objects.filter(reviewer=ada).update(until=timezone.now() - timedelta(seconds=1))
    assert claims(run, cy, 1) == [second]
    assert claims(run, ada, 0, claimed=[second, third]) == []
    assert queue.lost_claims(ada, [second, third]) == [second]
    assert claims(run, cy, 3, claimed=[second]) == []


def test_double_review_takes_two_reviewers_and_a_conflict_waits_for_an_engineer(people):
    ada, bo, cy, engineer = people
    run = add_fire_run(image_set(1, double_review=True), [0.5])
    picture = Picture.objects.get()

    assert [claims(run, each, 1) for each in (ada, bo, cy)] == [[picture.pk], [picture.pk], []]
    voting.answer([picture.pk], "fire", user=ada)
    assert claims(run, ada, 1) == claims(run, cy, 1) == []
    batch = voting.answer([picture.pk], "fire", user=bo)
    assert Picture.objects.get().label == "fire"
    voting.undo(batch, user=bo)
    voting.answer([picture.pk], "non_fire", user=bo)
    voting.answer([picture.pk], "fire", user=cy)
    assert Picture.objects.values_list("label", "disputed").get() == ("", True)
    voting.answer([picture.pk], "non_fire", user=engineer)
    assert Picture.objects.values_list("label", "disputed").get() == ("non_fire", False)


def test_votes_can_be_undone_and_never_overturn_an_engineer(people):
    ada, bo, _, engineer = people
    ids = [image_set(1, double_review=True).pictures.get().pk]

    def standing():
        return Picture.objects.values_list("label", "disputed").get()

    first, _ = (voting.answer(ids, "fire", user=each) for each in (ada, bo))
    voting.undo(first, user=ada)
    assert standing() == ("", False)
    voting.answer(ids, "unclear", user=ada)
    voting.undo(voting.answer(ids, "unclear", user=bo), user=bo)
    assert standing() == ("", True)
    voting.answer(ids, "non_fire", user=engineer)
    for each in (ada, bo):
        voting.answer(ids, "fire", user=each)
    assert standing() == ("non_fire", True)


def test_undo_puts_back_label_and_author_but_never_over_a_later_label(people):
    ada, bo, cy, _ = people
    one, other = image_set(2).pictures.values_list("pk", flat=True)
    voting.answer([one, other], "fire", user=ada)
    earlier = voting.answer([one, other], "unclear", user=bo)
    later = voting.answer([one], "non_fire", user=bo)
    voting.answer([other], "non_fire", user=cy)

    voting.undo(later, user=cy)
    assert Picture.objects.get(pk=one).label == "non_fire"
    assert [voting.undo(batch, user=bo) for batch in (later, earlier)] == [0, 1]

    assert list(Picture.objects.values_list("label", "labelled_by")) == [
        ("fire", ada.pk),
        ("non_fire", cy.pk),
    ]
    assert Picture.objects.get(pk=one).label_history.count() == 5


def test_near_duplicates_share_a_label_unless_labelled_or_linked_only_by_a_chain(api):
    pictures = list(image_set(5, labels=["", "", "non_fire"]).pictures.all())
    for picture, fingerprint in zip(pictures, (0, -(2**63), 1, 0b11111, 0), strict=True):
        picture.fingerprint, picture.group = fingerprint, 0
    pictures[4].offset_s = 3
    Picture.objects.bulk_update(pictures, ["fingerprint", "group", "offset_s"])
    request = {
        "pictures": [pictures[0].pk],
        "label": "fire",
        "with_twins": True,
        "batch": uuid.uuid4(),
    }

    for _ in range(2):
        assert api.post("/api/v1/answers/", request, JSON).status_code == 200

    assert [p.label for p in Picture.objects.all()] == ["fire", "fire", "non_fire", "", ""]
    assert pictures[0].label_history.count() == 1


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
