"""aksctl and the real Bicep compiler give the same answer to the same ARM expression."""

import json
import re

import pytest

from aksctl.sources.arm_language import ExpressionError, evaluate
from aksctl.sources.arm_language.evaluator import FORMS
from aksctl.sources.arm_language.functions import FUNCTIONS
from tests.peers.bicep.generator import generated
from tests.peers.bicep.oracle import REFUSED, ask_bicep

GENERATED = generated(seed=1, rounds=12)

# This Bicep is older than these functions. tests/templates/test_language.py covers them.
BEYOND_BICEP = {
    "buildUri": "[buildUri(createObject('scheme', 'https', 'host', 'a.example'))]",
    "distinct": "[distinct(createArray(1))]",
    "fail": "[fail('no')]",
    "like": "[like('a', 'a')]",
    "parseUri": "[parseUri('https://a.example')]",
}

TEXTS = ["[[a]", "[[a", "[a", "[]", "[ [a]", " [add(1,2)]", "[add(1,2)] ", "[[[a]]", "[\n ADD \t( 1 ,\r\n2 ) \n]"]
CORNERS = r"""
    +1 ; - 1 ; 1.5 ; 007 ; 9223372036854775808 ; -9223372036854775808 ; true ; add(1,2,) ; "a" ; 'a'[0] ; 'a''b' ; (1)
    createObject('a',1) . A ; createObject('a-b',1).a-b ; createObject('$a',1).$a ; createObject('é',1).é ; null().a
    createObject('1',1).1 ; createObject('1',1)[1] ; createArray(1)['0'] ; createArray(1)[-1] ; concat('ab')[0]
    concat('[[','a]') ; coalesce(1,div(1,0)) ; coalesce(null()) ; or(true(),div(1,0)) ; or(false(),1) ; and(false())
    and(true(),false(),div(1,0)) ; if('true',1,2) ; if(true(),1,nope()) ; not('true') ; bool(' TRUE ') ; bool('1')
    concat() ; concat('a',createArray(1)) ; concat(createArray(1),null()) ; join(createArray(null()),'-')
    string(json('[1.0,1e20,1e-7,1e15,1e16,0.0001,true,null,"é<\u0001\u2028\u0085/"]'))
    format('{0}|{1}|{2}|{3}',null(),json('1.50'),json('1e-5'),json('123456789012345678.0')) ; format('{1}',1)
    format('{0 }|{0 , 3}|{0:x}','a') ; format('{ 0}',1) ; format('{',1) ; format('}',1) ; format('{0:Z}',1)
    format('{0:F0} {1:F1} {0:0} {1:0.#}',json('2.5'),json('0.25')) ; format('{0:vm-00} {1:#} {0:C} {0:B}',7,0)
    int('  +12 ') ; int('1.5') ; int(json('1.5')) ; int(true()) ; float('1,000') ; float('1e3') ; float(true())
    add('1',2) ; add(9223372036854775807,1) ; div(-9223372036854775808,-1) ; max(json('[3,2.5]')) ; max('a','b')
    length(range(0,10000)) ; length(range(0,10001)) ; range(2147483647,1) ; range(2147483647,2)
    equals(1,json('1.0')) ; equals(true(),1) ; equals(createArray(1),json('[1.0]')) ; less(1,'2') ; less('a1','a_')
    equals(createObject('a',1),createObject('A',1)) ; length(null()) ; length('😀') ; empty(null()) ; empty(0)
    take('abc',9999999999) ; contains('a1',1) ; indexOf('abc','') ; lastIndexOf('abc','') ; indexOf('É','é')
    union(createArray(1)) ; union(createObject(),null()) ; union(json('[1]'),json('[1.0]')) ; flatten(json('[1]'))
    string(union(json('{"a":1,"b":2}'),json('{"A":3}'))) ; createObject('a',1,'a',2) ; createObject('a',1,'A',2)
    tryGet('s','a') ; tryGet(json('{"a":{}}'),'a','b') ; tryGet(json('{"a":null}'),'a','b') ; tryGet(null(),null())
    tryIndexFromEnd(json('[{"a":1}]'),1,'a') ; json('') ; json('{a:1,''b'':''x'',}') ; json('/*c*/ [1,] // x')
    json('1 2') ; json('True') ; json('[010,0x10,.5]') ; json('{"a":1,"a":2}') ; split('a,b','') ; replace('a','','b')
    split('a b',createArray()) ; split('abc',createArray('a','ab')) ; padLeft('a',16) ; padLeft('a',17)
    padLeft('a',3,'ab') ; substring('abc') ; toUpper('ßéǆ') ; toLower('İΣΑΣ') ; base64ToString('YQ')
    base64ToString('/w ==') ; dataUriToString('data:,a%20b+c') ; uriComponentToString('a+b%zz%ff') ; uri('a','b')
    uri('http://a.example/b//c/','d\é%41%2f') ; uniqueString(1) ; parseCidr('10.0.0.1/32') ; cidrHost('fdad::/126',2)
    dateTimeAdd('Fri, 31 Jan 2020 10:00:00 GMT','P1D','') ; dateTimeAdd('2020/1/5 2:03 PM','PT36H')
    dateTimeAdd('January 5, 2020','P1D') ; dateTimeAdd('01/31/2020','P1D') ; dateTimeAdd('20200105','P1D')
    dateTimeFromEpoch('1') ; dateTimeFromEpoch(253402300800) ; lambda('x',1) ; map(createArray(),lambda('a','b','c',1))
    filter(createArray(1),lambda('x',1)) ; sort(createArray(3,1,2),lambda('a','b',true()))
    toObject(createArray('a','A'),lambda('x',lambdaVariables('x'))) ; length(format('{0,131072}','a'))
    length(format('{0,131073}','a')) ; length(base64(format('{0,131072}','a'))) ; guid(format('{0,131072}','a'),'a')
"""
WRITTEN = TEXTS + [f"[{one}]" for one in re.split(r" ; |\n +", CORNERS.strip())]

# aksctl gives these a value. This Bicep's engine refuses them, and a newer one may not.
TOLERATED = [
    "[string(null())]",
    "[string(json('1.5'))]",
    "[concat('a', null())]",
    """[union(json('{"a": {}}'), json('{"a": 2}'))]""",
    "[tryGet(json('[[1, 2]]'), 0, createObject('value', 2, 'fromEnd', true()))]",
]


class NoScope:
    def call(self, name, arguments):
        return NotImplemented


def ours(expression):
    try:
        return evaluate(expression, NoScope())
    except ExpressionError:
        return REFUSED


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    expressions = [*GENERATED, *WRITTEN, *TOLERATED, *BEYOND_BICEP.values()]
    return dict(zip(expressions, ask_bicep(expressions, tmp_path_factory.mktemp("bicep")), strict=True))


@pytest.mark.parametrize("expressions", [GENERATED, WRITTEN], ids=["generated", "corners"])
def test_values_and_refusals_agree(theirs, expressions):
    def exact(value):  # As text, so that types and the order of keys count.
        return "refused" if value is REFUSED else json.dumps(value)

    answers = [(one, exact(ours(one)), exact(theirs[one])) for one in expressions]
    assert [answer for answer in answers if answer[1] != answer[2]] == []


def test_every_function_that_bicep_knows_was_given_a_value(theirs):
    valued = [one for one in GENERATED if theirs[one] is not REFUSED]
    called = {name for one in valued for name in re.findall(r"(\w+)\(", one)}
    assert len(valued) >= 500
    assert {function.name for function in (FUNCTIONS | FORMS).values()} - called == set(BEYOND_BICEP)


def test_the_known_differences_are_still_differences(theirs):
    assert [one for one in (*TOLERATED, *BEYOND_BICEP.values()) if theirs[one] is not REFUSED] == []
    assert [one for one in TOLERATED if ours(one) is REFUSED] == []
