import copy
import json
import random

import pytest

from reviews.evidence.readers.column import read_column
from reviews.tool_reviews.imports.registry import MAX_BYTES, read_dropped
from scoring.formats import jsontext
from scoring.formats.errors import InputError
from tests.reviews.tool_reviews.imports import test_openssf, test_sarif, test_series

DOCUMENTS = [
    {"results": [{"command": "t", "mean": 1.5, "times": [1, 2], "exit_codes": [0, None]}]},
    test_series.version_2(
        measurements=[test_series.timed(1, exit_code=0)],
        summary={"time_wall_clock": {"count": 1, "mean": 1}},
    ),
    test_series.benchmarks({"rounds": 2, "mean": 2, "data": [1, 3]}),
    test_openssf.REPORT,
    {"runs": [test_sarif.run(test_sarif.result(snippet="x", ruleIndex=0), rules=[{"id": "R1"}])]},
]
TEXTS = [
    '<?xml version="1.0"?><testsuite><testcase name="a" time="1,5"><error/></testcase></testsuite>',
    'Title\nclaim;outcome\n"a\nb";hit\nc;\n',
    "run\ttime\n1\t1,5e3 ms\tpass\n2\t1.234,5\n",
]
ODD_VALUES = [None, True, -1, 0, 10**40, 1e300, "", "%00%ff", "{9}", [], [None], {}, {"a": 1}]


def with_one_odd_value(document, chance):
    document = at = copy.deepcopy(document)
    while True:
        key = chance.choice(list(at) if isinstance(at, dict) else range(len(at)))
        if not (isinstance(at[key], dict | list) and at[key] and chance.random() < 0.85):
            at[key] = chance.choice(ODD_VALUES)
            return json.dumps(document).encode()
        at = at[key]


def with_odd_bytes(text, chance):
    data = bytearray(text.encode())
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        data[at : at + chance.choice([0, 1, 1, 5, 500])] = [chance.choice(b'\0\xff\n\r",.;<&{-e09')]
    return bytes(data)


def test_damaged_files_are_read_or_refused_and_never_crash():
    chance, outcomes = random.Random(1), set()
    documents = json.loads(json.dumps(DOCUMENTS))
    texts = TEXTS + [json.dumps(document) for document in documents]
    damaged = [with_one_odd_value(chance.choice(documents), chance) for _ in range(1500)]
    damaged += [with_odd_bytes(chance.choice(texts), chance) for _ in range(2500)]
    for data in damaged:
        try:
            reading = read_dropped(data, name="upload")
        except InputError as error:
            outcomes.add(str(error).partition(":")[0])
        else:
            outcomes.add(jsontext.read(jsontext.dumps(reading.data()), name="reading")["format"])
    formats = {"hyperfine", "pytest-benchmark", "junit", "sarif", "scorecard", "claims", "runs"}
    assert outcomes == {"upload", *formats}


def test_damaged_columns_are_read_or_refused_by_line():
    chance, outcomes = random.Random(1), set()
    for _ in range(2000):
        try:
            read_column(with_odd_bytes(TEXTS[-1], chance).decode("latin-1"))
            outcomes.add("read")
        except InputError as error:
            outcomes.add(str(error).split()[0])
    assert outcomes == {"read", "line"}


def test_the_size_limit():
    largest = json.dumps(test_openssf.REPORT).encode().ljust(MAX_BYTES)
    assert read_dropped(largest, name="upload").format == "scorecard"
    with pytest.raises(InputError, match="upload: the file is larger than the limit of 50 MB"):
        read_dropped(largest + b" ", name="upload")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "is empty"),
        (b"PK\3\4\0", "save a sheet as CSV"),
        (b'```json\n{"results": []}\n```', "other text comes before the report on line 2"),
        (b'Done\n{"times": [\n1.5,\n2]}', "other text comes before the report on line 2"),
        (b"Some notes\non the tool\n", "not a format that Rocky reads"),
        (b"seconds\n1.8\nslow\n", "upload: line 3: 'slow' is not a number"),
        (b"[1]", "not a format that Rocky reads"),
        (b'{"results": [\n{"command"', "line 2, .*cut off"),
    ],
)
def test_other_files_are_explained(data, message):
    with pytest.raises(InputError, match=message):
        read_dropped(data, name="upload")
