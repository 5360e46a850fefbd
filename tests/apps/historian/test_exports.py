import csv
import io
import json
import re
from dataclasses import replace

import pytest

from apps.historian.exports import grafana, pi, ufl
from apps.historian.tags import all_tags
from apps.monitoring.capture import readings
from apps.monitoring.models import Flag, utc_datetime
from apps.registry.models import VersionName
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.states.reasons import Reason
from tests.apps.historian.reading import at
from tests.apps.historian.ufl import Connector
from tests.apps.scripted_cameras import ScriptedCamera, live_values

BAD_INPUT = 255
HEADING = "tag,time,value,name,quality,model,origin\r\n"


@pytest.fixture
def camera():
    ScriptedCamera("Yard", None)
    return ScriptedCamera('=北, "upper"', "Süd 1")


@pytest.fixture
def file(api):
    def content(name, **query):
        response = api.get(f"/api/v1/historians/{name}/", query)
        assert response["Content-Disposition"].startswith("attachment")
        return response.getvalue().decode()

    return content


def listed(api):
    return {row["tag"]: row for row in api.get("/api/v1/tags/?limit=10000").json()["results"]}


def tag_with(states, owner="destination.Hook", name="failing"):
    tag = all_tags()[0]
    return replace(tag, owner=owner, measure=replace(tag.measure, name=name, states=states))


def queries(dashboard):
    return [target for panel in dashboard["panels"] for target in panel.get("targets", [])]


def test_each_tag_has_a_pi_point_whose_digital_set_has_its_states_in_order(api, camera, file):
    text = file("pi-points", prefix="UFL.")
    points = {row["Name"]: row for row in csv.DictReader(io.StringIO(text[1:]))}
    lines = list(csv.reader(io.StringIO(file("pi-digital-sets", server="pi-1"))))
    sets = {name: states for _, name, *states in lines}

    assert text.startswith("\ufeffSelected(x),Name,ObjectType,")
    assert {server for server, *_ in lines} == {"pi-1"}
    assert sets["FlameWeb_stable_semi_stable"] == ["stable", "semi_stable", "unstable", "no_signal"]
    assert {"UFL.burner.Süd_1.state", "UFL.camera.北_upper.health"} <= points.keys()
    for name, tag in listed(api).items():
        point = points.pop(f"UFL.{name}")
        assert (point["Selected(x)"], point["ObjectType"]) == ("x", "PIPoint")
        assert point["pointtype"] == ("Digital" if tag["states"] else "Float64")
        assert (sets.get(point["digitalset"], []), point["engunits"]) == (
            tag["states"],
            tag["unit"],
        )
    assert not points


def test_a_digital_set_keeps_its_name_as_it_grows_and_shares_it_with_no_other(camera):
    def names(*sets):
        return list(pi.digital_set_names([tag_with(states) for states in sets]).values())

    assert names(("ok", "dark")) == names(("ok", "dark", "dirty")) == ["FlameWeb_ok_dark"]
    alike = ("ok", "dark"), ("ok", "dark", "dirty"), ("ok", "dark", "moved")
    assert len(set(names(*alike))) == 3


@pytest.mark.parametrize("query", ["pi-points/?prefix==1", "pi-digital-sets/?server=a,b"])
def test_a_prefix_or_a_server_that_pi_would_not_take_is_refused(api, camera, query):
    assert api.get(f"/api/v1/historians/{query}").status_code == 400


def test_with_no_tags_the_page_and_the_api_say_what_to_do(api, engineer):
    assert "Add a burner" in engineer.get("/tags/historians/").text
    assert "Add a burner" in api.get("/api/v1/historians/pi-points/").json()["detail"]


def test_the_ini_file_stores_each_row_of_the_changes_csv_with_its_quality(api, camera, file):
    VersionName.objects.update(name='x,,bad,".state,')
    values, first = live_values([2, 1, 3], camera.version.pk), camera.second
    values["reason"][1], values["flicker"] = Reason.UNSURE, [1.5, 2.25, float("nan")]
    readings.record(camera.camera.pk, first, values, owner="")
    text = api.get("/api/v1/tags/changes/?format=csv&tag=burner.*").text

    events = list(Connector(file("ufl-ini")).events(text))

    def stored(measure):
        own = {time: rest for name, time, *rest in events if name == f"burner.Süd_1.{measure}"}
        return [own[utc_datetime(first + second)] for second in range(3)]

    assert len(events) == len(text.splitlines()) - 1
    assert stored("state") == [[2, 0, 0], [1, 0, 1], [3, 0, 1]]
    assert stored("flicker") == [[1.5, 0, 0], [2.25, 0, 1], [0, BAD_INPUT, 1]]
    assert stored("health") == [[0, 0, 0], [0, 0, 0], [1, 0, 0]]
    assert [type(stored(name)[0][0]) for name in ("state", "flicker")] == [int, float]


def test_a_new_kind_of_owner_with_new_states_reaches_every_file(camera):
    tags = [*all_tags(), tag_with(("no", "yes"))]
    rows = [f"destination.Hook.failing,{at(0)},{rest},,\r\n" for rest in ("1,yes,good", "0,no,bad")]

    events = list(Connector(ufl.connector_ini(tags)).events(HEADING + "".join(rows)))

    assert [repr(event[2:4]) for event in events] == ["(1, 0)", f"(0, {BAD_INPUT})"]
    assert "pi,FlameWeb_no_yes,no,yes\r\n" in pi.digital_sets(tags, server="pi")
    assert "${destination}.failing" in json.dumps(queries(grafana.dashboard(tags)))


def test_the_dashboards_queries_cover_every_tag_and_the_api_answers_each(api, camera, file):
    camera.shows(".u", stability=50, view=ViewCondition.OK)
    Flag.objects.update(start_s=camera.second - 2)
    dashboard, asked = json.loads(file("grafana-dashboard")), set()
    source, *variables = dashboard["templating"]["list"]
    owners = {f"${{{each['name']}}}": each["query"].split(",") for each in variables}
    start = at(camera.second - 2)
    times = {"${__from:date:iso}": start, "${__to:date:iso}": at(camera.second)}

    def requests(query):
        """One for each choice of the query's variable."""
        given = {each["key"]: each["value"] for each in query["url_options"]["params"]}
        given |= {edge: times[given[edge]].replace("Z", ".000Z") for edge in ("start", "end")}
        if "interval" in given:
            given["interval"] = re.match(r"\$__customInterval\(1h,(\w+),", given["interval"])[1]
        owner, measure = given["tag"].rsplit(".", 1)
        return [given | {"tag": f"{each}.{measure}"} for each in owners.get(owner, [owner])]

    for query in queries(dashboard):
        assert query["datasource"] == {"type": source["query"], "uid": "${datasource}"}
        time, value = query["columns"]
        for request in requests(query):
            row = api.get(query["url"], request).json()[query["root_selector"]][0]
            assert row[time["selector"]] == start
            if row["quality"] != "bad":
                assert isinstance(row[value["selector"]], str) == (value["type"] == "string")
            asked.add(row["tag"])

    assert asked == listed(api).keys()
