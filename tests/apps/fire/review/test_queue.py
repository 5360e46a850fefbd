from datetime import timedelta

from django.utils import timezone

from apps.datasets.labels import voting
from apps.datasets.models import Picture
from apps.datasets.services import set_rules
from apps.fire.models import ReviewLease
from apps.fire.review import leases, queue
from apps.fire.spot_checks import spot_check_error
from apps.jobs.models import Job
from tests.apps.fire_runs import add_fire_run, image_set


def claims(dataset, reviewer, count, **settings):
    found = leases.claim(dataset, reviewer, count=count, **settings)
    return [decision.picture_id for decision, _ in found]


def ids(dataset):
    return list(dataset.pictures.values_list("pk", flat=True))


def test_the_queue_gives_the_least_sure_image_first_and_spot_checks_the_confident(people):
    run = add_fire_run(image_set(104), [0.85, 0.5, 0.3, 0.55, *[0.99] * 100])

    cards = [
        card for _ in range(2) for card, _ in leases.claim(run.dataset, people.pop(), count=20)
    ]

    assert [card.p_fire for card in cards if not card.audit] == [0.5, 0.55, 0.3, 0.85]
    assert [card.p_fire for card in cards if card.audit] == [0.99] * 20
    for number, card in enumerate(card for card in cards if card.audit):
        voting.answer([card.picture_id], "fire" if number > 1 else "non_fire", user=people[0])
    error = spot_check_error(run)
    assert (error["value"], round(error["low"], 3), round(error["high"], 3)) == (0.1, 0.028, 0.301)


def test_an_image_goes_to_another_reviewer_only_when_released_or_its_lease_ends(people):
    ada, bo, cy, _ = people
    dataset = add_fire_run(image_set(4), [0.5, 0.6, 0.7, 0.8]).dataset
    first, second, third, fourth = ids(dataset)

    assert claims(dataset, ada, 3) == [first, second, third]
    assert claims(dataset, ada, 3, claimed=[second, third], skipped=[first, fourth]) == []
    claims(add_fire_run(image_set(1), [0.5]).dataset, ada, 1)  # in another tab
    assert claims(dataset, bo, 3) == [first, fourth]
    ReviewLease.objects.filter(reviewer=ada).update(until=timezone.now() - timedelta(seconds=1))
    assert claims(dataset, cy, 1) == [second]
    assert claims(dataset, ada, 0, claimed=[second, third]) == []
    assert leases.lost(ada, [second, third]) == [second]
    assert claims(dataset, cy, 3, claimed=[second]) == []


def test_a_new_classification_renews_the_queue_and_tests_and_comparisons_leave_it_alone(people):
    ada, dataset = people[0], image_set(50)
    add_fire_run(dataset, [0.5] * 5 + [0.99] * 45)
    assert queue.queues(ada) == [(dataset, 5 + 20)]

    latest = add_fire_run(dataset, [0.99] * 47 + [0.5] * 3)
    test, comparison = (add_fire_run(dataset, [0.5] * 50) for _ in range(2))
    test.test_only, comparison.job = True, Job.objects.create(kind="fire.compare")
    test.save()
    comparison.save()

    assert queue.queues(ada) == [(dataset, 3 + 20)]
    spot_checks = latest.decisions.filter(audit=True).values_list("picture", flat=True)
    assert sorted(claims(dataset, ada, 50)) == [*spot_checks, *ids(dataset)[47:]]


def test_a_camera_has_one_queue_for_all_its_versions_with_each_frame_once(people, engineer):
    dataset = image_set(6, kept_live=True)
    frames = ids(dataset)
    first, second = (add_fire_run(dataset, [0.5] * 6) for _ in range(2))
    first.decisions.filter(picture__in=frames[4:]).delete()
    second.decisions.filter(picture__in=frames[:3]).delete()

    assert queue.queues(people[0]) == [(dataset, 6)]
    assert "Review 6 images" in engineer.get(first.get_absolute_url()).text
    cards = engineer.post(f"/api/v1/fire/sets/{dataset.pk}/claim/", {"count": 9}).json()["cards"]
    assert sorted(card["picture"] for card in cards) == frames
    bookmark = engineer.get(f"/fire/runs/{first.pk}/review/")
    assert bookmark.url == f"/fire/sets/{dataset.pk}/review/"


def test_double_review_gives_an_image_to_two_reviewers(people):
    ada, bo, cy, _ = people
    dataset = add_fire_run(image_set(1, double_review=True), [0.5]).dataset
    only = ids(dataset)

    assert [claims(dataset, each, 1) for each in (ada, bo, cy)] == [only, only, []]
    voting.answer(only, "fire", user=ada)
    assert claims(dataset, ada, 1) == claims(dataset, cy, 1) == []


def test_a_count_leaves_out_ones_own_votes_and_has_every_image_that_lacks_its_second(
    people, client
):
    ada, bo, *_ = people
    run = add_fire_run(image_set(33, double_review=True), [0.5] * 3 + [0.99] * 30)
    dataset = run.dataset
    confident = run.decisions.filter(audit=False).last().picture_id

    voting.answer([*ids(dataset)[:2], confident], "fire", user=ada)

    assert [queue.waiting(dataset, each) for each in (ada, bo)] == [21, 24]
    assert confident in claims(dataset, bo, 30)
    client.force_login(ada)
    for page in ("/", "/review/", run.get_absolute_url()):
        assert "21 images" in client.get(page).text
    set_rules(dataset, double_review=False, test_only=False, user=bo)
    assert queue.waiting(dataset, ada) == 23


def test_near_duplicates_are_offered_if_they_wait_and_still_get_their_own_turn(people):
    ada, bo, *_ = people
    dataset = image_set(7, labels=["", "", "non_fire"])
    add_fire_run(dataset, [0.5, 0.6, 0.6, 0.7, 0.8, 0.99, 0.85])
    card, alike, _labelled, chained, frame, spot_check, skipped = ids(dataset)
    dataset.pictures.update(fingerprint=0, group=0)
    Picture.objects.filter(pk=alike).update(fingerprint=-(2**63))
    Picture.objects.filter(pk=chained).update(fingerprint=0b11111)
    Picture.objects.filter(pk=frame).update(offset_s=3)

    ((decision, offered),) = leases.claim(dataset, ada, count=1, skipped=[skipped])

    assert (decision.picture_id, offered) == (card, [alike])
    assert set(claims(dataset, bo, 9)) == {chained, frame, spot_check, skipped}
    assert claims(dataset, ada, 9, claimed=[card], offered=offered) == [alike]
