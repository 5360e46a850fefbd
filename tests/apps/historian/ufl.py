"""A mock of PI Connector for UFL: the part of its documented language that the INI file uses.

It refuses any other statement. It shows that the file's logic is right, not that PI accepts it.
"""

import re
from datetime import UTC, datetime

WILDCARDS = {"*": ".*?", "#": r"\d", "(": "(", ")": ")"}
TIME_PARTS = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "hh": "%H", "mm": "%M", "ss": "%S"}


def matched(mask, line):
    return re.fullmatch("".join(WILDCARDS.get(each, re.escape(each)) for each in mask), line)


class Connector:
    def __init__(self, ini):
        sections = {}
        for line in map(str.strip, ini.replace("_\r\n", "").split("\r\n")):
            assert len(line) <= 5120
            if heading := re.fullmatch(r"\[(\w+)\]", line):
                statements = sections[heading[1]] = []
            elif line and not line.startswith("'"):
                statements.append(line)
        fields = {}
        for line in sections["FIELD"]:
            number, key, value = re.fullmatch(r'FIELD\((\d+)\)\.(\w+) = "(.*)"', line).groups()
            fields.setdefault(number, {})[key] = value
        self._fields = {field["NAME"]: field for field in fields.values()}
        assert all(re.fullmatch("[A-Za-z][A-Za-z0-9]*", name) for name in self._fields)
        names = [re.fullmatch(r'MSG\(\d+\)\.NAME = "(\w+)"', line)[1] for line in sections["MSG"]]
        self._messages = [
            (
                re.fullmatch(rf'{name}\.FILTER = C1=="(.*)"', sections[name][0])[1],
                sections[name][1:],
            )
            for name in names
        ]
        self._values = dict.fromkeys(self._fields)

    def events(self, text):
        """The point, time, value, status and questionable flag of each StoreEvent."""
        for line in text.removesuffix("\r\n").split("\r\n"):
            statements = next(each for mask, each in self._messages if matched(mask, line))
            yield from self._run(statements, line)

    def _run(self, statements, line):
        branches = []
        for statement in statements:
            if condition := re.fullmatch(r"IF \((.*)\) THEN", statement):
                branches.append(any(map(self._holds, re.split(r" OR\s+", condition[1]))))
            elif statement == "ELSE":
                branches[-1] = not branches[-1]
            elif statement == "ENDIF":
                branches.pop()
            elif not all(branches):
                continue
            elif call := re.fullmatch(
                r"StoreEvent\((\w+), , (\w+), (\w+), (\w+), (\w+)\)", statement
            ):
                event = tuple(self._values[name] for name in call.groups())
                assert None not in event
                yield event
            else:
                self._assign(*statement.split(" = "), line)
        assert not branches

    def _holds(self, predicate):
        if null := re.fullmatch(r"(\w+) IS NULL", predicate):
            return self._values[null[1]] is None
        name, text = re.fullmatch(r'(\w+) == "(\w+)"', predicate).groups()
        return self._values[name] == text

    def _assign(self, name, expression, line):
        if mask := re.fullmatch(r'\["(.*)"\]', expression):
            value = matched(mask[1], line)[1] or None
        else:
            value = expression if expression.isdecimal() else self._values[expression]
        field = self._fields[name]

        def time(text):
            form = re.sub("|".join(TIME_PARTS), lambda part: TIME_PARTS[part[0]], field["FORMAT"])
            return datetime.strptime(text, form).replace(tzinfo=UTC)

        convert = {"String": str, "Number": float, "Int32": int, "DateTime": time}[field["TYPE"]]
        self._values[name] = None if value is None else convert(value)
