"""Which audio source a node runs. Only that one is loaded."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.model import Model
    from wayside_node.settings import Settings


def source_for(model: "Model", settings: "Settings") -> "Any":
    """The class, which takes (board, model, ledger, settings, warn) and perhaps a kernel."""
    if settings.audio.detector == "passes":
        from wayside_node.audio.pass_source import PassSource

        return PassSource
    from wayside_node.audio.source import AudioSource

    return AudioSource
