import pytest
from playwright.sync_api import expect

from tests.browser.conftest import follow, sign_in
from tests.certificates import as_release_0_1_wrote, fingerprint
from tests.installation import PASSWORD, eventually
from tests.peers import free_port, listens

pytestmark = pytest.mark.slow


SET_UP = f"""
from apps.accounts.models import User
from apps.plant.services import get_or_create_burner
User.objects.create_user("pat", password={PASSWORD!r}, role="administrator")
get_or_create_burner("Süd 1")
"""


def test_an_administrator_renews_the_certificate_and_downloads_each_file(page, installation, look):
    def downloaded(role, name):
        with page.expect_download() as download:
            page.get_by_role(role, name=name).click()
        return download.value.path().read_bytes()

    installation.environment["FLAMEWEB_OPCUA_URL"] = f"opc.tcp://127.0.0.1:{(port := free_port())}"
    old, _ = as_release_0_1_wrote(installation.folder, "127.0.0.1")
    installation.new_token()
    installation.python(SET_UP)

    with installation.serving() as server:
        eventually(lambda: listens(port))
        sign_in(page, server, "pat").get_by_role("link", name="System").click()
        follow(page.get_by_role("link", name="Historians"))
        expect(page.get_by_text("not valid for 127.0.0.1")).to_be_visible()
        look("historians")
        assert downloaded("link", "the public certificate") == old

        follow(page.get_by_role("button", name="Renew the certificate"))

        expect(page.get_by_text("not valid for")).to_have_count(0)
        new = downloaded("link", "the public certificate")
        expect(page.get_by_text(fingerprint(new, "sha256"))).to_be_visible()
        page.get_by_label("Data Archive").fill("pi-1")
        page.get_by_label("point prefix").fill("UFL.")
        assert downloaded("button", "digital state sets").startswith(b"pi-1,FlameWeb_")
        assert "UFL.burner.Süd_1.state" in downloaded("button", "point list").decode()
        assert b"[FIELD]\r\n" in downloaded("link", "INI file")
        assert "burner.Süd_1" in downloaded("link", "dashboard").decode()
        page.goto("about:blank")
