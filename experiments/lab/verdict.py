"""What staff need to know as a session ends. It never names the group."""

from conditions.exclusions import LOW_ACCURACY, accuracy_fault
from conditions.sessions import Recording

_STATES = {
    "finished": "Finished.",
    "stopped early": "Ended early because accuracy was below chance. It will not be analysed.",
    "unfinished": "UNFINISHED. Resume it, or it will not be analysed.",
}


def verdict(recording: Recording) -> list[str]:
    """Sum up a session in a few lines."""
    plan = recording.plan
    marker = "" if plan.source == "real" else f" ({plan.source.upper()})"
    lines = [
        f"{recording.participant}, {plan.setup.experiment}{marker}: {_STATES[recording.state]}"
    ]
    tables = {phase: recording.table(phase) for phase in plan.n_trials}
    for phase, table in tables.items():
        done = len(table.drop_duplicates(["block", "trial"])) if phase == "nback" else len(table)
        # Phases not begun go unnamed: the participant may be looking, and may yet resume.
        if done:
            name = "N-back" if phase == "nback" else phase.capitalize()
            line = f"{name}: {done} of {plan.n_trials[phase]} trials"
            if "correct" in table and table.correct.count():
                line += f", {table.correct.mean():.0%} correct"
            if "action" in table:
                line += f", {table.action.isna().sum()} missed"
            lines.append(line + ".")
    dropped = sum(table.dropped_frames.sum() for table in tables.values())
    breaks = sum(table.after_break.sum() for table in tables.values())
    lines.append(f"Dropped frames during stimuli: {dropped:.0f}. Breaks: {breaks:.0f}.")
    if broken := recording.broken_blocks():
        lines.append(f"Interrupted, and so not analysed: block {', '.join(map(str, broken))}.")
    lines += (recording.last("start").get("checks") or {}).get("warnings", [])
    if recording.state == "finished":
        fault = recording.performance_fault()
        lines.append(f"EXCLUDED: {fault}." if fault else "Passes the exclusion rules.")
        if not fault and "learning" in tables:
            correct = tables["learning"].query("analysed == 1").correct
            if low := accuracy_fault(correct.sum(), correct.count(), LOW_ACCURACY):
                lines.append(f"Flagged, but kept: without practice and closing blocks, {low}.")
    if (payment := recording.last("end").get("payment")) is not None:
        lines.append(f"Payment: {payment:.2f}")
    return [*lines, f"Saved in {recording.folder}"]
