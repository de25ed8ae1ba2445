"""Two short strings: nothing to pack, so the cost of the call decides."""

import construct

import tightwire as tw
from benchmarks import peers
from benchmarks.game import word
from benchmarks.harness import Bench, Workload


class Login(tw.Message):
    username: str
    password: str


class MsgspecLogin(peers.Struct):
    username: str
    password: str


FIELDS = MsgspecLogin.__struct_fields__
TEXT = construct.PascalString(construct.Byte, "utf8")
CONSTRUCT = construct.Struct("username" / TEXT, "password" / TEXT)
PROTOBUF = {"Login": ["string username", "string password"]}


def workload(bench: Bench) -> Workload:
    samples = bench.draw(lambda rng: (word(rng, 4, 12), word(rng, 8, 16)), 1000)
    contenders = [
        peers.with_tightwire(Login, lambda fields: Login(*fields)),
        peers.with_msgspec(MsgspecLogin),
        peers.with_protobuf(PROTOBUF, lambda fields: peers.named(FIELDS, fields)),
        peers.with_construct(CONSTRUCT, lambda fields: peers.named(FIELDS, fields)),
    ]
    return Workload("login", samples, contenders)
