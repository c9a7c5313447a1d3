"""The Python codec, the firmware's header and the written protocol say the same."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avheadd.config.servo import CONTROLLERS, PWM_REACH_DEG
from avheadd.servo import protocol
from avheadd.servo.drivers.avhead import to_ticks
from avheadd.servo.protocol import REPORT, Decoder, Kind, encode
from tests.support import ROOT

DOC = (ROOT / "docs/serial-protocol.md").read_text()
KINDS = {name: kind for name, kind in vars(protocol).items() if isinstance(kind, Kind)}

byte, word = st.integers(0, 255) | st.sampled_from([0xC0, 0xDB, 0xDC, 0xDD]), st.integers(0, 0xFFFF)
reports = st.lists(st.tuples(byte, byte, word | st.just(0xDCDB), word | st.just(0xC0DB)), max_size=5)


def test_header_agrees_with_the_codec():
    defines = re.findall(r"#define AVHEAD_(\w+) (\w+)", (ROOT / "firmware/protocol.h").read_text())
    ours = {f"{name}_SIZE": kind.fields.size for name, kind in KINDS.items()}
    ours |= {name: kind.code[0] for name, kind in KINDS.items()}
    ours |= {name: value[0] for name, value in vars(protocol).items() if isinstance(value, bytes)}
    assert {name for name, _ in defines} >= set(ours)
    for name, value in defines:
        assert int(value, 0) == (ours[name] if name in ours else getattr(protocol, name)), name


def test_the_config_has_the_firmwares_rate_and_reach():
    assert CONTROLLERS["avhead"].baud == protocol.BAUD
    assert (to_ticks(-PWM_REACH_DEG), to_ticks(PWM_REACH_DEG)) == (protocol.MIN_PULSE, protocol.MAX_PULSE)


def test_doc_lists_every_message_with_its_size():
    rows = re.findall(r"^\| `(\w\w)` \| (\w+) \| \w+ \| (.*) \|$", DOC, re.MULTILINE)
    written = {name: (bytes.fromhex(code), sum(map(int, re.findall(r"\((\d+)\)", text)))) for code, name, text in rows}
    assert written == {name: (kind.code, kind.fields.size) for name, kind in KINDS.items()}
    assert f"Version {protocol.VERSION}," in DOC
    assert f"{protocol.BAUD} baud" in DOC


def test_doc_examples_are_what_is_sent():
    examples = re.findall(r"^\| ([A-Z]+) ([\d ]+) \| `(.*)` \|$", DOC, re.MULTILINE)
    assert len(examples) == 2
    for name, fields, frame in examples:
        assert encode(KINDS[name], *map(int, fields.split())) == bytes.fromhex(frame)


@settings(derandomize=True, deadline=None)
@given(reports, st.binary(max_size=300), st.integers(1, 40))
def test_messages_survive_any_cutting_and_any_noise_between_them(sent, noise, piece):
    stream = b"".join(noise + encode(REPORT, *fields) for fields in sent)
    decoder = Decoder()
    received = [message for at in range(0, len(stream), piece) for message in decoder.feed(stream[at : at + piece])]
    assert received == [(REPORT, fields) for fields in sent]


@pytest.mark.parametrize("fields", [(1, 0, 3000, 3000), (0xC0, 0xDB, 0xDCDB, 0xC0C0)])
def test_no_single_wrong_byte_gets_through(fields):
    frame = encode(REPORT, *fields)
    for at in range(len(frame)):
        for wrong in set(range(256)) - {frame[at]}:
            assert Decoder().feed(frame[:at] + bytes([wrong]) + frame[at + 1 :]) == []
