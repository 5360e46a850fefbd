"""A Grafana dashboard that reads the tags through the Infinity data source.

It holds no address and no token. Both are settings of the data source.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from apps.historian.tags import Tag, TagField

Json = dict[str, Any]

INFINITY = "yesoreyeram-infinity-datasource"
SOURCE = {"type": INFINITY, "uid": "${datasource}"}
RANGE = {"start": "${__from:date:iso}", "end": "${__to:date:iso}", "limit": "100000"}
INTERVAL = "$__customInterval(1h,1s,6h,10s,2d,1m,14d,10m,1h)"
"""Grafana's own interval can be a fraction of a second, which the API refuses."""
NORMAL, ABNORMAL = "#9db4c7", "#eaa51c"
COLOURS = {
    "unstable": "#c8341a",
    "fire": "#c8341a",
    "no_signal": "#6b5b95",
    "off": "#d9dde3",
    "firing": NORMAL,
}
YES_IS_NORMAL = {
    "matcher": {"id": "byRegexp", "options": ".*_acknowledged"},
    "properties": [
        {
            "id": "mappings",
            "value": [
                {"type": "value", "options": {"yes": {"color": NORMAL}, "no": {"color": ABNORMAL}}}
            ],
        }
    ],
}


@dataclass(frozen=True)
class Group:
    """Burners, cameras or destinations with the same tag fields. A dashboard variable picks one."""

    variable: str
    owners: list[str]
    measures: tuple[TagField, ...]


def dashboard(tags: Sequence[Tag]) -> Json:
    groups = list(_groups(tags))
    panels = [*_overview(tags), *(panel for group in groups for panel in _details(group))]
    source = {"type": "datasource", "name": "datasource", "label": "Data source", "query": INFINITY}
    return {
        "uid": "flameweb",
        "title": "FlameWeb",
        "schemaVersion": 39,
        "time": {"from": "now-1h", "to": "now"},
        "refresh": "30s",
        "graphTooltip": 1,
        "templating": {"list": [source, *map(_variable, groups)]},
        "panels": list(_stacked(panels)),
    }


def _groups(tags: Sequence[Tag]) -> Iterator[Group]:
    measures, owners = defaultdict(list), defaultdict(list)
    for tag in tags:
        measures[tag.owner].append(tag.measure)
    for owner, own in measures.items():
        owners[_kind(owner), tuple(own)].append(owner)
    seen: Counter[str] = Counter()
    for (kind, shared), members in owners.items():
        seen[kind] += 1
        yield Group(kind if seen[kind] == 1 else f"{kind}_{seen[kind]}", members, shared)


def _kind(owner: str) -> str:
    return owner.partition(".")[0]


def _variable(group: Group) -> Json:
    options = [
        {"text": owner, "value": owner, "selected": owner == group.owners[0]}
        for owner in group.owners
    ]
    return {
        "type": "custom",
        "name": group.variable,
        "label": group.variable.replace("_", " ").capitalize(),
        "query": ",".join(group.owners),
        "options": options,
        "current": options[0],
    }


def _overview(tags: Sequence[Tag]) -> Iterator[Json]:
    states = [tag for tag in tags if tag.measure.name == "state"]
    for kind in dict.fromkeys(_kind(tag.owner) for tag in states):
        own = [tag for tag in states if _kind(tag.owner) == kind]
        series = {tag.owner: tag.name for tag in own}
        yield _timeline(f"The state of each {kind}", series, [tag.measure for tag in own])


def _details(group: Group) -> Iterator[Json]:
    owner = f"${{{group.variable}}}"

    def series(measures: Sequence[TagField]) -> dict[str, str]:
        return {measure.name: f"{owner}.{measure.name}" for measure in measures}

    yield {"type": "row", "title": owner, "collapsed": False, "panels": [], "gridPos": {"h": 1}}
    if digital := [measure for measure in group.measures if measure.states]:
        yield _timeline("States", series(digital), digital)
    numeric = [measure for measure in group.measures if not measure.states]
    for unit in dict.fromkeys(measure.unit for measure in numeric):
        yield _trend(series([measure for measure in numeric if measure.unit == unit]), unit)


def _timeline(title: str, series: Mapping[str, str], measures: Sequence[TagField]) -> Json:
    colours = {
        state: {"color": COLOURS.get(state, ABNORMAL if value else NORMAL)}
        for measure in measures
        for value, state in enumerate(measure.states)
    }
    defaults = {"mappings": [{"type": "value", "options": colours}]}
    targets = [_query("recorded", *each, "name", "string") for each in series.items()]
    options = {"mergeValues": True, "showValue": "auto", "legend": {"showLegend": False}}
    panel = _panel("state-timeline", title, targets, defaults, 3 + len(series))
    panel["fieldConfig"]["overrides"].append(YES_IS_NORMAL)
    return panel | {"options": options}


def _trend(series: Mapping[str, str], unit: str) -> Json:
    targets = [
        _query("interpolated", *each, "value", "number", interval=INTERVAL)
        for each in series.items()
    ]
    defaults = {"unit": f"suffix:{unit}" if unit else "none"}
    return _panel("timeseries", ", ".join(series), targets, defaults, 7)


def _panel(kind: str, title: str, targets: list[Json], defaults: Json, height: int) -> Json:
    return {
        "type": kind,
        "title": title,
        "datasource": SOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": {"displayName": "${__field.name}"} | defaults, "overrides": []},
        "gridPos": {"h": height},
    }


def _query(route: str, label: str, tag: str, field: str, field_type: str, **more: str) -> Json:
    parameters = {"tag": tag} | RANGE | more
    return {
        "refId": label,
        "datasource": SOURCE,
        "type": "json",
        "source": "url",
        "parser": "backend",
        "format": "table",
        "url": f"/api/v1/tags/{route}/",
        "url_options": {
            "method": "GET",
            "params": [{"key": key, "value": value} for key, value in parameters.items()],
        },
        "root_selector": "results",
        "columns": [
            {"selector": "time", "text": "time", "type": "timestamp"},
            {"selector": field, "text": label, "type": field_type},
        ],
    }


def _stacked(panels: Sequence[Json]) -> Iterator[Json]:
    top = 0
    for number, panel in enumerate(panels, 1):
        height = panel["gridPos"]["h"]
        yield panel | {"id": number, "gridPos": {"x": 0, "y": top, "w": 24, "h": height}}
        top += height
