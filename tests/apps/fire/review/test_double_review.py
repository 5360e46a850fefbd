import pytest
from django.db import IntegrityError, transaction
from hypothesis import example, given
from hypothesis import strategies as st

from apps.accounts.models import Role, User
from apps.core.models import AuditEntry
from apps.datasets.labels import voting
from apps.datasets.labels.agreement import reviewers_agreement
from apps.datasets.models import Picture, Vote
from tests.apps.fire_runs import add_fire_run, image_set


@pytest.fixture
def picture():
    return image_set(1, double_review=True).pictures.get()


def say(user, label):
    return voting.answer([Picture.objects.get().pk], label, user=user)


def standing():
    return Picture.objects.values_list("label", "disputed").get()


def agreed(picture):
    share = reviewers_agreement(picture.dataset)
    return share["hits"], share["total"]


def test_two_votes_make_a_label_and_taking_one_back_removes_it(people, picture):
    ada, bo, *_ = people
    first, _ = say(ada, "fire"), say(bo, "fire")
    assert standing() == ("fire", False)

    assert voting.undo(first.batch, user=ada) == 0

    assert standing() == ("", False)


def test_voting_three_times_and_undoing_the_second_makes_no_label(people, picture):
    ada = people[0]
    _, second, third = (say(ada, label) for label in ("fire", "non_fire", "fire"))

    assert voting.undo(second.batch, user=ada) == 1
    assert standing() == ("", False)
    voting.undo(third.batch, user=ada)
    assert Vote.objects.open().get().label == "non_fire"
    with pytest.raises(IntegrityError):
        Vote.objects.update(withdrawn_by=None)


def test_a_conflict_waits_for_an_engineer_and_then_stays_settled(people, picture):
    ada, bo, cy, engineer = people
    hers, his = say(ada, "fire"), say(bo, "non_fire")

    def attempts():
        undone = [voting.undo(hers.batch, user=ada), voting.undo(his.batch, user=bo)]
        return [*undone, say(bo, "fire").kept, say(bo, "").kept]

    assert (attempts(), standing()) == ([1] * 4, ("", True))
    say(engineer, "non_fire")
    assert (attempts(), say(cy, "fire").kept, standing()) == ([1] * 4, 1, ("non_fire", False))
    assert agreed(picture) == (0, 1)


def test_an_engineer_can_undo_a_settlement_or_start_the_review_again(people, picture):
    ada, bo, _, engineer = people
    say(ada, "fire"), say(bo, "non_fire")

    voting.undo(say(engineer, "unclear").batch, user=engineer)
    assert standing() == ("", True)
    say(engineer, "")
    say(ada, "fire"), say(bo, "fire")

    assert (standing(), agreed(picture)) == (("fire", False), (0, 1))


def test_an_engineer_who_has_voted_needs_somebody_to_agree(people, picture):
    ada, bo, _, engineer = people
    say(ada, "fire"), say(engineer, "non_fire")

    assert (say(engineer, "non_fire").kept, standing()) == (1, ("", True))
    say(bo, "non_fire")
    assert standing() == ("", True)
    say(engineer, "non_fire")
    assert standing() == ("non_fire", False)


def test_a_label_that_an_engineer_removed_and_restored_still_needs_both_votes(people, picture):
    ada, bo, _, engineer = people
    hers, _ = say(ada, "fire"), say(bo, "fire")

    voting.undo(say(engineer, "").batch, user=engineer)
    assert Picture.objects.values_list("label", "labelled_by").get() == ("fire", bo.pk)
    voting.undo(hers.batch, user=ada)

    assert standing() == ("", False)


def test_agreement_counts_the_votes_that_first_met_but_no_slip_before_that(people, picture):
    ada, bo, *_ = people
    voting.undo(say(ada, "non_fire").batch, user=ada)
    say(ada, "fire")
    his = say(bo, "fire")
    assert agreed(picture) == (1, 1)

    voting.undo(his.batch, user=bo)
    say(bo, "non_fire")

    assert agreed(picture) == (1, 1)


def test_votes_on_an_image_whose_label_shows_are_not_independent(people):
    picture = image_set(1, labels=["fire"], double_review=True).pictures.get()

    say(people[0], "fire"), say(people[1], "fire")

    assert agreed(picture) == (0, 0)


@pytest.mark.parametrize("story", ["one vote", "conflict", "against a label", "undone agreement"])
def test_an_open_vote_shows_nowhere(people, client, story):
    ada, bo, cy, engineer = people
    labels = ["fire"] * (story == "against a label")
    run = add_fire_run(image_set(1, labels=labels, double_review=True), [0.5])
    dataset, decision = run.dataset, run.decisions.get()
    pages = [
        run.grid_url,
        f"/fire/sets/{dataset.pk}/images/labels/?picture={decision.picture_id}",
        decision.get_absolute_url(),
        f"/api/v1/pictures/{decision.picture_id}/",
        f"/api/v1/fire/runs/{run.pk}/decisions/",
        f"/api/v1/datasets/{dataset.pk}/labels/",
    ]

    def mentions(user):
        client.force_login(user)
        texts = [client.get(page).getvalue().decode().replace("&#x27;", "'") for page in pages]
        return [text.count("unclear") + text.lower().count("can't tell") for text in texts]

    before = mentions(cy)
    say(ada, "unclear")
    if story == "conflict":
        say(bo, "fire")
    if story == "undone agreement":
        voting.undo(say(bo, "unclear").batch, user=bo)

    assert mentions(cy) == before
    assert story == "undone agreement" or mentions(bo) == before  # he sees his own vote
    assert (mentions(engineer) != before) == Picture.objects.get().disputed
    assert not AuditEntry.objects.filter(text__contains="tell").exists()


ENGINEERS = (2, 3)
PERSON = st.integers(0, 3)
ANSWER = st.tuples(
    PERSON,
    st.sampled_from(["fire", "non_fire", "fire", "non_fire", "unclear", ""]),
    st.sampled_from([(0,), (1,), (0, 1)]),
)
UNDO = st.integers(0, 5)
"""Undo the answer that was given this many answers ago."""


@given(steps=st.lists(ANSWER | UNDO, min_size=8, max_size=20))
@example(steps=[(0, "fire", (0,))] * 3 + [1])
@example(steps=[(2, "non_fire", (0, 1))] * 2)
@example(steps=[(0, "fire", (0,)), (1, "fire", (0,)), (2, "", (0,)), 0, 1])
def test_no_sequence_of_answers_and_undos_gets_one_person_a_label_or_past_an_engineer(steps):
    """The first picture starts with no label, and the second with its folder's."""
    with transaction.atomic():
        roles = [Role.ENGINEER if n in ENGINEERS else Role.REVIEWER for n in range(4)]
        users = [User.objects.create(username=n, role=role) for n, role in enumerate(roles)]
        dataset = image_set(2, labels=["", "fire"], double_review=True)
        pictures, answers = list(dataset.pictures.all()), []
        said, conflict, settled = [set(), set()], [False, False], [False, False]
        for step in steps:
            if isinstance(step, tuple):
                person, label, places = step
                ids = [pictures[place].pk for place in places]
                answers.append((person, voting.answer(ids, label, user=users[person]).batch))
                for place in places:
                    said[place].add((person, label))
            elif answers:
                person, batch = answers[-1 - step % len(answers)]
                voting.undo(batch, user=users[person])
            else:
                continue
            earlier, pictures = pictures, list(dataset.pictures.all())
            for place, (was, now) in enumerate(zip(earlier, pictures, strict=True)):
                votes = dict(now.votes.standing().values_list("reviewer", "label"))
                backers = {who for who, label in said[place] if label == now.label}
                if person not in ENGINEERS and (conflict[place] or settled[place]):
                    assert (now.label, now.disputed) == (was.label, was.disputed)
                if now.agreed:
                    assert len(votes) >= 2
                    assert set(votes.values()) == {now.label}
                elif now.labelled_by_id:
                    # A settlement. Another person has voted, and a voting engineer is backed.
                    author = now.labelled_by
                    assert author.is_engineer
                    assert set(votes) - {author.pk}
                    if author.pk in votes and (place, now.label) != (1, "fire"):
                        assert len(backers) >= 2
                else:
                    assert now.label in ("", "fire" * place)
                conflict[place] = now.disputed and len(votes) > 1
                settled[place] = bool(now.labelled_by_id) and not now.agreed
        assert reviewers_agreement(dataset)["total"] <= 2
        transaction.set_rollback(True)
