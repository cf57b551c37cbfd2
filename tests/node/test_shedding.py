"""A running node must not miss what it let go of when it had booted."""

import ast
from importlib import import_module

import pytest

from tests.support import ROOT
from tests.support.runtimes import require
from wayside.device.build import firmware_sources
from wayside.device.heap import node_files
from wayside_node.boot import BOOT_ONLY
from wayside_node.boot.shedding import BOOT_ONLY_NAMES
from wayside_node.console.protocol import decode
from wayside_sim.runtimes import Pico

SHED = {
    (line.split()[0], name)
    for line in BOOT_ONLY_NAMES.strip().splitlines()
    for name in line.split()[1:]
}
# Modules, classes and functions that never run once a node has shed.
NOT_AFTERWARDS = {
    *BOOT_ONLY,
    *("predict", "service.safe", "service.tape", "store.reader", "engine.selftest"),
    *("boards.latch.fit", "boards.inputs.Inputs.__init__", "audio.pass_source._front_end"),
    *("latch.node.LatchedNode." + name for name in ("_take_time", "_resume", "_begin", "_go_on")),
}
# The same word, for something else.
NAMESAKES = {
    *(("store.log", "names"), ("store.segments", "names"), ("audio.peaks", "_begin")),
    *(("service.engine_bench", "scale"), ("audio.sweep.sound_map", "scale")),
}


def functions():
    for path, source in firmware_sources().items():
        module = path.removeprefix("wayside_node/").removesuffix(".py").replace("/", ".")
        module = module.removesuffix(".__init__")
        for top in ast.parse(source).body:
            inside = isinstance(top, ast.ClassDef)
            for each in top.body if inside else [top]:
                if isinstance(each, ast.FunctionDef):
                    yield module, f"{module}:{top.name}" if inside else module, each


def test_every_name_is_defined_where_the_list_says():
    defined = {(owner, function.name) for _, owner, function in functions()}
    others = {("boards.rp2", "Pico2")}  # which imports only on a board
    for owner, name in SHED - defined - others:
        assert name in vars(import_module("wayside_node." + owner)), (owner, name)


def test_no_code_that_runs_afterwards_calls_one():
    methods = {name for _, name in SHED} - {"__init__"}
    classes = {owner.partition(":")[2] for owner, name in SHED if name == "__init__"}
    plain = classes | {name for owner, name in SHED if ":" not in owner}
    found = []
    for module, owner, function in functions():
        place = f"{owner.replace(':', '.')}.{function.name}"
        if (owner, function.name) in SHED or {module, place} & NOT_AFTERWARDS:
            continue
        for call in (each.func for each in ast.walk(function) if isinstance(each, ast.Call)):
            if isinstance(call, ast.Attribute):
                name, gone = call.attr, methods | classes
            else:
                name, gone = getattr(call, "id", ""), plain
            if name in gone and (module, name) not in NAMESAKES:
                found.append((place, name))
    assert not found


@pytest.mark.pico
def test_commands_work_afterwards_and_the_repl_gets_whole_modules():
    require("pico")
    model = (ROOT / "models/street.wsm").read_bytes()
    with Pico(node_files(model) | {"street.wsm": model}) as pico:
        pico.run(30_000, until="W1 boot")
        for command in ("scheduler rr", "time 1800000000", "battery new", "bench"):
            pico.write(command + "\n")
            said = pico.run(30_000, until="W1 ok") + pico.run(1000, until="\n")
            assert "exception" not in said
            assert decode(said.splitlines()[-1])[1]["command"] == command.split()[0]
        classes = pico.execute(
            "from wayside_node.model import Model\nprint(Model(None, 'street.wsm').classes)"
        )
    assert "tram" in classes
