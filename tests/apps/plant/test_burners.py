from apps.plant.models import Burner

FORM = {"name": "F3", "mill_name": "F", "unit": "kg/s", "semi_stable_from": 7.5, "stable_from": 14}


def test_a_burner_has_a_mill_and_bands_of_its_own(engineer, api):
    engineer.post("/plant/burners/new/", FORM)

    (burner,) = api.get("/api/v1/burners/").json()["results"]

    assert (burner["mill"], burner["unit"], burner["semi_stable_from"]) == ("F", "kg/s", 7.5)


def test_bands_out_of_order_are_refused(engineer):
    response = engineer.post("/plant/burners/new/", FORM | {"stable_from": 5})

    assert b"must begin above" in response.content
    assert not Burner.objects.exists()
