import socket
from datetime import datetime, timedelta

import pytest
from django.core import checks
from django.utils import timezone

from apps.accounts.models import Role
from apps.core.models import AuditEntry
from apps.historian.certificates.services import pair_to_present
from ml.errors import InputError
from tests.certificates import as_release_0_1_wrote, certificate, described, fingerprint, openssl

PAGE, RENEW = "/tags/historians/", "/tags/historians/certificate/renew/"
STATUS, DER = "/api/v1/historians/certificate/", "/api/v1/historians/certificate/der/"
URI = "URI:urn:plant:flames"


@pytest.fixture(autouse=True)
def machine(settings, monkeypatch, tmp_path):
    def rename(name):
        monkeypatch.setattr(socket, "gethostname", lambda: name)

    settings.OPCUA_URL, settings.DATA_DIR = "opc.tcp://0.0.0.0:4840", tmp_path
    (tmp_path / "keys").mkdir()
    rename("Boiler-1")
    return rename


@pytest.fixture
def supply(settings):
    def files(certificate, key):
        settings.OPCUA_CERTIFICATE, settings.OPCUA_PRIVATE_KEY = str(certificate), str(key)

    return files


def downloaded(api):
    return api.get(DER).getvalue()


def warnings(api):
    return " ".join(api.get(STATUS).json()["warnings"])


def test_a_new_certificate_has_every_name_in_its_own_form_and_the_usages_of_part_6(api, settings):
    settings.OPCUA_URL, settings.PUBLIC_URL = "opc.tcp://192.0.2.7:4840", "https://flames.example"
    settings.OPCUA_HOSTS = ["[2001:db8::1]", "bücher.example"]

    pair_to_present()

    text, status = described(downloaded(api)), api.get(STATUS).json()
    assert (
        "URI:urn:flameweb:server, IP Address:192.0.2.7, DNS:flames.example, "
        "IP Address:2001:DB8:0:0:0:0:0:1, DNS:xn--bcher-kva.example, DNS:boiler-1\n"
    ) in text
    assert (
        "Digital Signature, Non Repudiation, Key Encipherment, Data Encipherment, Certificate Sign"
    ) in text
    assert "TLS Web Server Authentication" in text
    assert datetime.fromisoformat(status["expires_at"]) > timezone.now() + timedelta(19 * 365)
    assert status["warnings"] == []


def test_the_page_shows_the_fingerprints_that_openssl_computes(api, signed_in):
    assert "has not started yet" in signed_in(Role.VIEWER).get(PAGE).text
    assert api.get(DER).status_code == 404
    pair_to_present()

    page, der = signed_in(Role.VIEWER).get(PAGE).text, downloaded(api)

    assert fingerprint(der, "sha1").replace(":", "") in page
    assert fingerprint(der, "sha256") in page


def test_a_new_machine_name_replaces_nothing_and_matters_only_if_no_host_is_set(
    api, machine, settings
):
    settings.OPCUA_HOSTS = ["flames.example"]
    first = pair_to_present()
    machine("3f2a9c01d7")

    assert (pair_to_present().certificate, warnings(api)) == (first.certificate, "")
    settings.OPCUA_HOSTS = []
    assert pair_to_present().key_pem == first.key_pem
    assert "not valid for 3f2a9c01d7" in warnings(api)


@pytest.mark.parametrize(("days", "words"), [(7300, "expires on"), (7310, "expired on")])
def test_an_expiry_that_is_near_or_past_is_shown_and_replaces_nothing(
    engineer, monkeypatch, days, words
):
    first, later = pair_to_present().certificate, timezone.now() + timedelta(days)
    assert words not in engineer.get(PAGE).text
    monkeypatch.setattr(
        "apps.historian.certificates.certificate.timezone",
        type("Clock", (), {"now": lambda: later}),
    )

    assert pair_to_present().certificate == first
    assert words in engineer.get(PAGE).text


def test_the_last_releases_certificate_is_kept_and_its_faulty_name_is_pointed_out(api, settings):
    settings.OPCUA_URL = "opc.tcp://192.0.2.7:4840"
    der, key = as_release_0_1_wrote(settings.DATA_DIR, "192.0.2.7")

    assert pair_to_present().key_pem.encode() == key
    assert downloaded(api) == der
    assert "not valid for 192.0.2.7: it has an IP address written as a host name" in warnings(api)


def test_the_last_releases_certificate_is_not_replaced_when_its_key_is_missing(api, settings):
    as_release_0_1_wrote(settings.DATA_DIR, "boiler-1")
    (settings.DATA_DIR / "database" / "opcua.pem").unlink()

    with pytest.raises(InputError, match=r"opcua\.pem cannot be read.*Put that file back"):
        pair_to_present()
    assert api.get(STATUS).status_code == 404


def test_renewing_from_another_machine_names_the_opc_ua_servers_hosts_once_and_is_audited(
    api, machine, settings, signed_in
):
    settings.OPCUA_URL = "opc.tcp://192.0.2.7:4840"
    as_release_0_1_wrote(settings.DATA_DIR, "192.0.2.7")
    old = pair_to_present().certificate.thumbprint
    settings.OPCUA_URL = ""
    machine("web")

    for _ in range(2):
        signed_in(Role.ADMINISTRATOR).post(RENEW, {"replaces": old})

    new = api.get(STATUS).json()
    assert (new["ip_addresses"], new["dns_names"]) == (["192.0.2.7"], ["boiler-1"])
    assert pair_to_present().certificate.thumbprint == new["thumbprint"] != old
    entry = AuditEntry.objects.get(text__startswith="Renewed")
    assert entry.user.role == Role.ADMINISTRATOR
    assert entry.text.endswith(f"{new['thumbprint']} replaces {old}")


def test_a_sites_certificate_is_shown_on_other_machines_and_leaves_flamewebs_own_alone(
    api, supply, signed_in, tmp_path
):
    own, (pem, key) = pair_to_present().certificate, certificate(tmp_path, "site", URI)
    openssl("x509", "-in", pem, "-outform", "der", "-out", der := tmp_path / "site.cer")
    openssl("pkey", "-in", key, "-outform", "der", "-out", der_key := tmp_path / "site.key")
    supply(der, der_key)
    thumbprint = pair_to_present().certificate.thumbprint
    supply("", "")

    response = signed_in(Role.ADMINISTRATOR).post(
        RENEW, {"replaces": thumbprint}, headers={"Referer": PAGE}, follow=True
    )

    assert "uses the site&#x27;s own certificate" in response.text
    assert downloaded(api) == der.read_bytes()
    assert "lacks key usages" in warnings(api)
    assert pair_to_present().certificate == own
    assert AuditEntry.objects.filter(text__startswith="OPC UA began to use").count() == 3


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (("good.pem", ""), "Set both"),
        (("absent.pem", "good-key.pem"), "absent.pem cannot be read"),
        (("good-key.pem", "good-key.pem"), "good-key.pem is not a certificate"),
        (("good.pem", "good.pem"), "good.pem is not a private key"),
        (("good.pem", "locked.pem"), "locked.pem has a passphrase"),
        (("good.pem", "web-key.pem"), "web-key.pem is not the key of"),
        (("web.pem", "web-key.pem"), "web.pem has no URI"),
        (("short.pem", "short-key.pem"), "not an RSA key of 2048 to 4096 bits"),
    ],
)
def test_a_sites_unusable_files_are_explained_at_the_start(supply, tmp_path, files, words):
    _, key = certificate(tmp_path, "good", URI)
    certificate(tmp_path, "web", "DNS:flames.example")
    certificate(tmp_path, "short", URI, key="rsa:1024")
    openssl("pkey", "-in", key, "-aes256", "-passout", "pass:kiln", "-out", tmp_path / "locked.pem")
    supply(*(name and tmp_path / name for name in files))

    (error,) = checks.run_checks(tags=["flameweb"])

    assert error.is_serious()
    assert words in error.hint


def test_a_host_with_a_port_is_refused_at_the_start(settings):
    settings.OPCUA_HOSTS = ["flames.example:4840"]

    (error,) = checks.run_checks(tags=["flameweb"])

    assert '"flames.example:4840" is neither a host name nor an IP address' in error.hint
