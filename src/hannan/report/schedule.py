"""What is known when, in words."""

from hannan.schedule import Timing
from hannan.tables.names import is_fold
from hannan.text import counted


def schedule_in_words(timing: Timing, known: str | None, issued: str | None = None, steps_ahead: int = 1) -> str | None:
    """`known` and `issued` name columns. None for the default: one step ahead, with no delay."""
    if issued and is_fold(issued):
        made = f"a {issued} at a time, up to {counted(steps_ahead, 'step')} ahead"
    elif issued:
        made = f"issued at {issued}, up to {steps_ahead:,} steps ahead" if steps_ahead > 1 else f"issued at {issued}"
    elif timing.block != "1":
        made = f"a {timing.block} at a time" if timing.block_days else f"{timing.block} times at once"
    elif known or timing.delay != "0":
        made = "one time at a time"
    else:
        return None
    if known:
        arrival = f"known at {known}"
    elif issued:
        arrival = "known at their time"
    else:
        arrival = "known after each round"
    if timing.delay != "0":
        delay = timing.delay if timing.delay_duration else counted(timing.delay_rounds, "more round")
        arrival += f", and held back {delay}"
    return f"{made}; outcomes {arrival}"
