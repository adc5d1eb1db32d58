"""Seeded, well-typed ARM expressions. Indexes and ranges may still be out of bounds, so refusals are compared too."""

import json
import random
import re

# In a recipe, <kind> is an expression of that kind and <kind!> is a literal.
RECIPES = {
    "text": [
        *("concat(<text>, <text>)", "concat(<text>, <int>, <bool>)", "format('{0}-{1}|{{{0}}}', <any>, <any>)"),
        *("format('{0,6}|{1,-6}|', <text>, <int>)", "format(<numberFormat!>, <int>)", "string(<any>)"),
        *("base64(<text>)", "base64ToString(base64(<text>))", "dataUri(<any>)", "dataUriToString(dataUri(<text>))"),
        *("uriComponent(<text>)", "uriComponentToString(uriComponent(<text>))", "uri(<base!>, <relative!>)"),
        *("first(<word!>)", "last(<word!>)", "take(<word!>, <small!>)", "skip(<word!>, <small!>)"),
        *("substring(<word!>, <small!>)", "substring(<word!>, <small!>, <small!>)", "padLeft(<int>, <small!>, '0')"),
        *("padLeft(<text>, 12)", "replace(<text>, <mark!>, <text>)", "toLower(<text>)", "toUpper(<text>)"),
        *("trim(<text>)", "join(<texts>, <mark!>)", "guid(<text>)", "guid(<text>, <text>, <text>)"),
        *("uniqueString(<text>)", "uniqueString(<text>, <text>)", "uniqueString(take(guid(<text>), <small!>))"),
        *("if(<bool>, <text>, <text>)", "cidrSubnet(<range!>, <prefix!>, <small!>)", "cidrHost(<range!>, <index!>)"),
        *("dateTimeAdd(<time!>, <duration!>)", "dateTimeAdd(<time!>, <duration!>, <timeFormat!>)"),
        "dateTimeFromEpoch(<int>)",
    ],
    "int": [
        *("add(<int>, <int>)", "sub(<int>, <int>)", "mul(<int>, <int>)", "div(<int>, <int>)", "mod(<int>, <int>)"),
        *("min(<int>, <int>)", "min(<ints>)", "max(<int>, <int>, <int>)", "max(<ints>)", "int(string(<int>))"),
        *("length(<text>)", "length(<array>)", "length(<object>)", "indexOf(<text>, <mark!>)"),
        *("lastIndexOf(<text>, <mark!>)", "indexOf(<ints>, <small!>)", "lastIndexOf(<texts>, <word!>)"),
        *("dateTimeToEpoch(<time!>)", "reduce(<ints>, <int>, lambda('sum', 'n', 'i', add($sum, mul($n, $i))))"),
        *("range(0, 9)[<small!>]", "indexFromEnd(<ints>, <small!>)"),
    ],
    "bool": [
        *("and(<bool>, <bool>)", "or(<bool>, <bool>, <bool>)", "not(<bool>)", "bool(<int>)", "bool(string(<bool>))"),
        *("equals(<any>, <any>)", "equals(<ints>, <ints>)", "empty(<text>)", "empty(<array>)", "empty(<object>)"),
        *("contains(<text>, <mark!>)", "contains(<array>, <small!>)", "contains(<object>, <key!>)"),
        *("startsWith(<text>, <mark!>)", "endsWith(<text>, <mark!>)"),
        *(
            f"{name}(<{kind}>, <{kind}>)"
            for name in ("less", "lessOrEquals", "greater", "greaterOrEquals")
            for kind in ("int", "word!")
        ),
    ],
    "ints": [
        *("range(<small!>, <small!>)", "createArray(<int>, <int>, <int>)", "concat(<ints>, <ints>)"),
        *("union(<ints>, <ints>)", "intersection(<ints>, <ints>)", "take(<ints>, <small!>)", "skip(<ints>, <small!>)"),
        *("array(<int>)", "flatten(createArray(<ints>, <ints>))", "filter(<ints>, lambda('n', less($n, <int>)))"),
        *("map(<ints>, lambda('n', 'i', sub($n, $i)))", "sort(<ints>, lambda('a', 'b', greater($a, $b)))"),
    ],
    "texts": [
        *("split(<text>, <mark!>)", "split(<text>, createArray(<mark!>, <mark!>))", "objectKeys(<object>)"),
        *("createArray(<text>, <text>)", "union(<texts>, <texts>)", "map(<ints>, lambda('n', string($n)))"),
        "sort(createArray(<word!>, <word!>, <word!>, <word!>), lambda('a', 'b', less($a, $b)))",
    ],
    "array": ["<ints>", "<texts>", "items(<object>)", "createArray(<any>, null(), <any>)", "array(<any>)"],
    "object": [
        *("createObject(<key!>, <any>)", "createObject('b', <any>, 'Zone', <any>)", "json(string(<object>))"),
        *("base64ToJson(base64(string(<object>)))", "union(<object!>, <object!>)", "parseCidr(<range!>)"),
        *("intersection(<object!>, <object!>)", "shallowMerge(createArray(<object>, <object>))"),
        *("mapValues(<object>, lambda('v', createArray($v)))", "groupBy(<texts>, lambda('t', take(base64($t), 1)))"),
        *("toObject(<ints>, lambda('n', string($n)))", "toObject(<texts>, lambda('t', guid($t)), lambda('t', <any>))"),
    ],
    "any": ["<text>", "<int>", "<bool>", "<array>", "<object>"],
    "last": [
        *("tryGet(<object>, <key!>)", "tryGet(<array>, <small!>)", "tryIndexFromEnd(<array>, <small!>)"),
        *("coalesce(tryGet(<object>, <key!>), <any>)", "first(<array>)", "last(<array>)", "float(string(<int>))"),
        *("<object!>.TAGS", "<object>[<key!>]"),
    ],
}

_WORDS = ["", "a", "A", "aks", "AKS-Pool", "aks-pool", "aks_1", "West Europe", " a,b,,c ", "it's", "10", "9", "café"]
_QUOTED = {
    "word": _WORDS,
    "text": [*_WORDS, "/subscriptions/0/resourceGroups/rg", 'say "x"\\', "a\tb\n", "日本😀", "Straße", "%41+&=", "[a]"],
    "mark": ["a", "A", "-", ",", " ", "ks", "/"],
    "key": ["name", "Name", "tags", "b", "count"],
    "numberFormat": ["{0:D4}", "{0:N0}", "{0:x}", "{0:X8}", "{0:F1}", "{0:000}", "{0:#,##0.0#}", "{0:E2}", "{0:P0}"],
    "base": [
        "https://a.example",
        "https://A.example:443/x/",
        "http://a.example:81/x/y.json?v=1",
        "abfss://c@a.example/",
    ],
    "relative": ["", "b.json", "/b", "../b/./c", "b c?d=é#e", "?q", "https://b.example", "b//c/"],
    "range": ["10.0.0.0/8", "10.144.3.7/20", "192.168.0.0/24", "10.0.0.4/30", "10.0.0.0/31", "fdad:3236:5555::/48"],
    "time": [
        "2024-02-29T23:59:59Z",
        "2023-05-02 15:16:13Z",
        "20200131T100000Z",
        "2021-12-31",
        "2022-06-01T08:00:00+02:00",
    ],
    "duration": ["P1Y", "-P9D", "PT36H", "P1M", "P14M3DT4H5M6S", "PT0.5S", "P1W"],
    "timeFormat": [*"dDfFgGmorsStTuy", "yyyyMMdd-HHmm", "ddd d MMM yy h:m:s tt", "ss.fff K", "ss.FF\\Z zz"],
}
_OBJECTS = [
    {},
    {"name": "a", "count": 1, "tags": {"x": "1"}},
    {"Name": "b", "tags": {"X": "2", "y": None}, "zones": [1, 2]},
    {"name": "a", "count": None, "zones": [3], "_": True},
]


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


_LITERALS = {
    **{kind: [_quoted(text) for text in texts] for kind, texts in _QUOTED.items()},
    "small": [str(number) for number in (-1, 0, 1, 1, 2, 2, 3, 5, 8)],
    "index": ["0", "1", "2", "253", "254"],
    "prefix": ["20", "24", "28", "31", "52"],
    "int": [str(number) for number in (0, 1, 2, 3, 7, -1, -7, 100, 65536, 1683040573)],
    "bool": ["true()", "false()"],
    "ints": ["createArray()", "createArray(3, 1, 2, 1)", "range(0, 4)"],
    "texts": ["createArray()", "createArray('aks', 'AKS', 'a', 'aks')"],
    "object": [f"json({_quoted(json.dumps(one))})" for one in _OBJECTS],
}


def generated(seed: int, rounds: int) -> list[str]:
    """Every recipe is the outermost call once in each round."""
    chance = random.Random(seed)

    def filled(recipe: str, depth: int) -> str:
        def part(match: re.Match[str]) -> str:
            if match[2] or (match[1] in _LITERALS and (depth <= 0 or chance.random() < 0.4)):
                return chance.choice(_LITERALS[match[1]])
            return filled(chance.choice(RECIPES[match[1]]), depth - 1)

        return re.sub(r"<(\w+)(!)?>", part, re.sub(r"\$(\w+)", r"lambdaVariables('\1')", recipe))

    recipes = [recipe for group in RECIPES.values() for recipe in group]
    return list(dict.fromkeys(f"[{filled(recipe, turn % 3)}]" for turn in range(rounds) for recipe in recipes))
