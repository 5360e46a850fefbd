import secrets

import pytest

from ml.errors import InputError
from ml.readers.cameras.errors import LoginRefusedError
from ml.readers.cameras.login import Login

CHALLENGE = (
    'Digest realm="http-auth@example.org", qop="auth, auth-int", algorithm={}, '
    'nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v", opaque="FQhe"'
)


@pytest.mark.parametrize(
    ("algorithm", "response"),
    [
        ("MD5", "8ca523f5e9506fed4657c9700eebdbec"),
        ("SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ],
)
def test_digest_gives_the_answers_in_rfc_7616(monkeypatch, algorithm, response):
    monkeypatch.setattr(
        secrets, "token_hex", lambda _: "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ"
    )
    login = Login("http://Mufasa:Circle%20of%20Life@127.0.0.1/")
    login.take_challenge([CHALLENGE.format(algorithm)])

    assert f'response="{response}"' in login.authorization("GET", "/dir/index.html")


def test_the_strongest_of_several_challenges_in_one_header_is_answered():
    login = Login("http://a:b@127.0.0.1/")
    offers = ["Negotiate", 'Basic realm="a, b"', *map(CHALLENGE.format, ("MD5", "SHA-256", "X"))]
    login.take_challenge([", ".join(offers)])

    assert "algorithm=SHA-256," in login.authorization("GET", "/")


def test_an_unknown_kind_of_sign_in_is_not_called_a_wrong_password():
    with pytest.raises(InputError, match="other than Basic or Digest"):
        Login("http://a:b@127.0.0.1/").take_challenge(["NTLM", CHALLENGE.format("X")])


def test_a_stale_nonce_is_answered_once_more_before_it_counts_as_a_refusal():
    login = Login("http://a:b@127.0.0.1/")
    for challenge in ('Digest realm="a" nonce="1"', 'Digest realm="a" nonce="2" stale=TRUE'):
        login.take_challenge([challenge])
        answer = login.authorization("GET", "/")

    assert 'realm="a", nonce="2",' in answer
    with pytest.raises(LoginRefusedError):
        login.take_challenge(['Digest realm="a", nonce="3", stale=true'])
