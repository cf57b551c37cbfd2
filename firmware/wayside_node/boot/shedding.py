"""What a node gives back to the heap once it has booted."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.model import Model

# Functions and classes that only the boot calls, in modules that stay. Each line is a module, or
# a class in it, and then the names. It is one text, since short strings stay in RAM for ever.
# A test checks that no code of a running node, or of a command, uses one of them.
BOOT_ONLY_NAMES = """\
audio.front_end:FrontEnd __init__ _decode
audio.framing _hann
audio.pass_source:PassSource __init__
audio.sensors:Sensors __init__
boards.health:Health __init__ hang
boards.portable:PortableBoard __init__ attach detach adopt _claim_pins _trigger_pull
boards.portable:PortableBoard _load_word carried_time start_watchdog
boards.rp2:Rp2Board _load_word carried_time
boards.rp2:Pico __init__
boards.rp2 Pico2 __getattr__
boards.serial:Serial __init__
boards.serial _poller
console.port:Port __init__
convoy:Convoy __init__
energy.charge:Charge __init__
energy.effort:Pacing __init__
energy.gauge:Gauge __init__
energy.governor:Governor __init__ resume
energy.meter:Meter __init__ resume add_awake
engine.thumb scale labeller _graft
model:Container __init__ _read_directory _newer needed names
model:Model __init__ _numbers _read_head _read_attributes levels golden_vectors
model:Model attribute_names nb_cost
model _KNOWN
node _source_for _pacing_for
node:Node __init__ _make_pool _begin _restore
report.journal:Journal __init__ booted announce
rtc.node:ClockedNode _restore _take_time
sensing.trigger:Trigger __init__
settings:Options stream_pins pins
settings:Settings __init__
settings parse_settings Input CostTable Budget
store.log:Log __init__ load resume
store.log __getattr__
store.segments:Segments __init__
store.storage:Storage __init__"""
_BOOT_ONLY_SECTIONS = b"HEAD CLAS NAME LEVL ATTR EDGE PRNT GOLD CALB INFO CURV"


def shed(model: "Model") -> None:
    """Let go of them. No second node can then be made from the modules that are loaded."""
    for tag in _BOOT_ONLY_SECTIONS.split():
        model.sections.pop(tag, None)
    for line in BOOT_ONLY_NAMES.split("\n"):
        names = line.split()
        module, _, kind = names.pop(0).partition(":")
        if owner := sys.modules.get("wayside_node." + module):
            if kind:
                owner = getattr(owner, kind)
            for name in names:
                setattr(owner, name, None)  # `delattr` would leave a method in its class's table
