"""Verdicts on two I2S microphones: their wiring, their levels, and which is which."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice

import numpy as np

from wayside.checkup import signals
from wayside.checkup.findings import Finding
from wayside.checkup.geometry import check_geometry
from wayside.checkup.sampling import CLAP_LEFT, KEEP_QUIET, PAIR
from wayside.checkup.signals import Quiet, Samples
from wayside.device.repl import Repl
from wayside.recording.capture import WIRING_BLOCKS, Miswired, Wiring, sampled
from wayside_node.audio.framing import RATE_HZ, blocks_in
from wayside_node.settings import Settings
from wayside_sim.sound.synthetic import SOUND_M_PER_S

# Of one count rms. Both parts give 94 dB SPL as a peak of -26 dBFS, and the rails are at -12.
COUNT_DB_SPL = 94 + 26 + 20 * math.log10(math.sqrt(2) / 8192)
_MOST_UNEQUAL_DB = 10  # the data sheets allow 6


def _level_db(rms_counts: float) -> int:
    return round(COUNT_DB_SPL + 20 * math.log10(max(rms_counts, 0.5)))


def judge_levels(wiring: Wiring, quiet: Samples) -> Finding:
    first_db, second_db = (_level_db(Quiet.of(lane).noise) for lane in quiet.T)
    pins = "SCK on GP{}, WS on GP{} and SD on GP{}".format(*wiring.pins)
    detail = f"Both answer, with {pins}. They hear {first_db} and {second_db} dB SPL."
    finding = Finding("microphones", "ok", detail, measured={"db_spl": [first_db, second_db]})
    if abs(first_db - second_db) > _MOST_UNEQUAL_DB:
        faint = "first" if first_db < second_db else "second"
        finding.verdict, finding.problem = "warning", "unequal"
        finding.cure = f"Uncover the {faint} one's sound hole, which is in its circuit board."
    return finding


def judge_clap(clap: Samples, quiet: Samples, spacing_m: float) -> Finding:
    """The first microphone must be the left one."""
    onsets = [
        signals.clap_at(lane, Quiet.of(rest)) for lane, rest in zip(clap.T, quiet.T, strict=True)
    ]
    if onsets[0] is None or onsets[1] is None:
        return Finding(PAIR, "untested", "No clap reached both.", "Run again, and clap.")
    due = spacing_m / SOUND_M_PER_S * RATE_HZ
    late, _ = signals.delay(clap[:, 0], clap[:, 1], min(onsets[0], onsets[1]), round(2 * due) + 2)
    measured = {"delay_samples": late}
    if abs(late) < max(2, due / 2):
        detail = "The clap did not come from one side."
        return Finding(PAIR, "untested", detail, "Clap further to the left.", "", measured)
    if late < 0:
        detail = "The clap reached the second one first, so every direction would be reversed."
        cure = "Exchange them: the one with L/R on GND goes on the left."
        return Finding(PAIR, "fault", detail, cure, "swapped", measured)
    return Finding(PAIR, "ok", "The first is on the left, as it must be.", measured=measured)


def _until_clap(blocks: Iterator[Samples], quiet: Samples, wait_s: float) -> Samples:
    """The blocks about the clap, or the last ones if none came."""
    rest, recent = Quiet.of(quiet[:, 0]), [quiet[-1024:], next(blocks)]
    for block in islice(blocks, blocks_in(round(1000 * wait_s))):
        recent = [*recent[-2:], block]
        if signals.clap_at(np.vstack(recent[:-1])[:, 0], rest) is not None:
            break
    return np.vstack(recent)


def check_microphones(
    board: Repl, node: Settings, wait_s: float, ask: Callable[[str], None]
) -> list[Finding]:
    """With no `wait_s`, the user is asked for nothing."""
    wiring = Wiring.of_i2s(node)
    ask(KEEP_QUIET)
    try:
        with closing(sampled(board, wiring)) as numbered:
            blocks = (counts.astype(float) for _, counts in numbered)
            quiet = np.vstack(list(islice(blocks, WIRING_BLOCKS)))
            findings = [judge_levels(wiring, quiet)]
            if not wait_s:
                return findings
            ask(CLAP_LEFT)
            clap = _until_clap(blocks, quiet, wait_s)
            findings.append(judge_clap(clap, quiet, node.audio.spacing_mm / 1000))
            return [*findings, check_geometry(blocks, node.audio, wait_s, ask)]
    except Miswired as error:
        seen, _, cure = str(error).partition(": ")
        return [
            Finding("microphones", "fault", f"{seen}.", cure[0].upper() + cure[1:], error.fault)
        ]
