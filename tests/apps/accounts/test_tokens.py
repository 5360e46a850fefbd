import pytest
from django.core.management import call_command

from apps.accounts.models import Role, User
from apps.accounts.tokens import account_of, create_token
from apps.core.models import AuditEntry
from ml.errors import InputError


@pytest.fixture
def sam():
    return User.objects.create(username="sam", role=Role.ADMINISTRATOR)


@pytest.mark.parametrize(
    "change",
    [{"role": "administrator"}, {"role": "viewer", "is_active": "on"}],
    ids=["locked_out", "demoted"],
)
@pytest.mark.parametrize("decision", ["revoke", "keep"])
def test_locking_out_or_demoting_a_maker_needs_a_decision_on_their_tokens(
    sam, signed_in, change, decision
):
    secret, other = (create_token(name=str(by), role="engineer", by=by) for by in (sam, None))
    administrator, page = signed_in(Role.ADMINISTRATOR), f"/account/users/{sam.pk}/"

    assert "Choose whether to revoke" in administrator.post(page, change, follow=True).text
    assert User.objects.filter(pk=sam.pk, role=Role.ADMINISTRATOR, is_active=True).exists()
    administrator.post(page, change | {"their_tokens": decision})

    assert not User.objects.filter(pk=sam.pk, role=Role.ADMINISTRATOR, is_active=True).exists()
    assert (bool(account_of(secret)), bool(account_of(other))) == (decision == "keep", True)
    assert AuditEntry.objects.all()[1].text.startswith("Kept" if decision == "keep" else "Revoked")


def test_a_name_is_unique_until_it_is_revoked_and_is_never_taken_for_a_persons(sam, capsys):
    secret = create_token(name="sam", role="engineer", by=sam)
    assert str(account_of(secret)) == "sam (token)"
    with pytest.raises(InputError, match="already a token"):
        create_token(name=" SAM", role="viewer")

    call_command("token", "list")
    call_command("token", "revoke", "sam")

    assert capsys.readouterr().out.splitlines() == [
        "Name  Role      Made by  Expires",
        "sam   engineer  sam      never",
        "Revoked the token sam.",
    ]
    assert account_of(secret) is None
    assert account_of(create_token(name="sam", role="viewer"))
