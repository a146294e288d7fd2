"""Random weeks in a lab. Whatever happens, each person is analysed once or named, and no more."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from analysis import load_datasets
from conditions import disk
from conditions.errors import InputError
from conditions.study.folder import Study
from experiments.lab.gather import gather
from experiments.lab.mending import mend
from experiments.lab.withdrawing import withdraw
from tests.studies import Crash, crashing_at, run_virtual, short_study, snapshot

EXPERIMENT = "summation-exp1"
WEEKS = int(os.environ.get("CUELAB_WEEKS", 6))


def code_in(folder):
    """Read a session's code with no help from cuelab."""
    with suppress(OSError, ValueError, IndexError):
        return json.loads((folder / "events.jsonl").read_bytes().splitlines()[0])["run"]


class Week:
    """The lab, and the truth about it: which person each session's code belongs to."""

    def __init__(self, folder, seed, monkeypatch):
        self.rng, self.folder, self.monkeypatch = Random(seed), folder, monkeypatch
        self.owner = short_study(folder / "owner", experiments=[EXPERIMENT])
        self.pcs = [
            Study.at(shutil.copytree(self.owner.root, folder / f"pcs/{n}")) for n in range(3)
        ]
        self.waiting = [f"{number:03}" for number in range(30, 0, -1)]
        self.person, self.finished, self.killed = {}, set(), []
        self.excluded, self.withdrawn, self.disturbed = set(), set(), set()

    def sessions(self, study):
        folders = sorted(path.parent for path in study.root.rglob("plan.json"))
        return [
            folder
            for folder in folders
            if code_in(folder) in self.person and ".gathering" not in folder.parts
        ]

    def pick(self):
        """Return a study, and one of its sessions' folders or None."""
        study = self.rng.choice([self.owner, *self.pcs])
        return study, self.rng.choice(self.sessions(study) or [None])

    def run(self):
        who, pc = self.waiting.pop(), self.rng.choice(self.pcs)
        self.person[run_virtual(pc, EXPERIMENT, who).code] = who
        self.finished.add(who)

    def kill(self):
        who, pc = self.waiting.pop(), self.rng.choice(self.pcs)
        with pytest.raises(Crash):
            run_virtual(pc, EXPERIMENT, who, person=crashing_at("rating", self.rng.randint(2, 9)))
        self.person[code_in(pc.home(EXPERIMENT) / who)] = who
        self.killed.append((pc, who))

    def resume(self):
        if self.killed:
            pc, who = self.killed.pop(self.rng.randrange(len(self.killed)))
            try:
                run_virtual(pc, EXPERIMENT, who, resume=True)
                self.finished.add(who)
            except InputError:
                assert who in self.withdrawn | self.disturbed

    def false_start(self):
        who, (one, other) = self.waiting.pop(), self.rng.sample(self.pcs, 2)
        with pytest.raises(Crash):
            run_virtual(one, EXPERIMENT, who, person=crashing_at("page", 1))
        self.person[run_virtual(other, EXPERIMENT, who).code] = who
        self.finished.add(who)

    def wrong_id(self):
        typed, who, pc = self.waiting[-1], self.waiting.pop(0), self.rng.choice(self.pcs)
        self.person[run_virtual(pc, EXPERIMENT, typed).code] = who
        if self.rng.random() < 0.5:
            self.gather([pc])
        mend(pc, typed, ["id"], new_id=who)
        self.finished.add(who)
        self.gather([pc])

    def copy(self):
        _, folder = self.pick()
        if folder:
            shutil.copytree(folder, disk.free_folder(folder.with_name(f"{folder.name} - Copy")))

    def rename(self):
        _, folder = self.pick()
        if folder:
            folder.rename(
                disk.free_folder(folder.with_name(self.rng.choice(["old", "x y", "099"])))
            )

    def move_aside(self):
        study, folder = self.pick()
        if folder:
            self.disturbed.add(self.person[code_in(folder)])
            disk.move_folder(folder, study.root / "data/excluded" / folder.name)

    def half_copy(self):
        folder = self.rng.choice(self.sessions(self.rng.choice(self.pcs)) or [None])
        if folder and not (target := self.owner.home(EXPERIMENT) / folder.name).exists():
            shutil.copytree(folder, target)
            path = self.rng.choice(sorted(target.glob("sub-*.csv")) or [target / "plan.json"])
            path.write_bytes(path.read_bytes()[: self.rng.randrange(path.stat().st_size)])

    def junk(self):
        study, folder = self.pick()
        if folder:
            (folder / self.rng.choice(["._x.csv", "~$x.csv", "Thumbs.db", "note.txt"])).write_bytes(
                b"?"
            )
            if study is not self.owner and self.rng.random() < 0.5:
                shutil.copytree(folder, disk.free_folder(self.folder / "pcs/$RECYCLE.BIN/$R1"))

    def exclude(self):
        study, folder = self.pick()
        if folder:
            self.excluded.add(who := self.person[code_in(folder)])
            with (study.root / "exclusions.csv").open("a", encoding="utf-8") as file:
                file.write(f"{int(who)},asleep,\n")

    def withdraw(self):
        if self.person:
            self.withdrawn.add(who := self.rng.choice(sorted(self.person.values())))
            withdraw(self.rng.choice([self.owner, *self.pcs]), who, lambda question: True)

    def gather(self, pcs=None):
        pcs = pcs or self.rng.sample(self.pcs, self.rng.randint(1, 3))
        return gather(self.owner, [pc.root for pc in pcs])

    def interrupted_gather(self):
        steps = [self.rng.randint(1, 12)]

        def dying(real):
            def step(*arguments, **options):
                steps[0] -= 1
                if steps[0] <= 0:
                    raise Crash
                return real(*arguments, **options)

            return step

        with self.monkeypatch.context() as patch, suppress(Crash):
            patch.setattr(disk, "write_through", dying(disk.write_through))
            for name in ("rename", "unlink", "rmdir"):
                patch.setattr(Path, name, dying(getattr(Path, name)))
            self.gather()

    def play(self):
        steps = [self.run, self.run, self.kill, self.resume, self.false_start, self.wrong_id]
        steps += [self.copy, self.rename, self.move_aside, self.half_copy, self.junk, self.exclude]
        steps += [self.withdraw, self.gather, self.interrupted_gather, self.interrupted_gather]
        self.run()
        for step in self.rng.choices(steps, k=22):
            step()


@pytest.mark.parametrize("seed", range(WEEKS))
def test_a_lab_week(tmp_path, monkeypatch, seed):
    week = Week(tmp_path, seed, monkeypatch)
    week.play()
    root = week.owner.root

    gathered = gather(week.owner, [tmp_path / "pcs"])
    assert [each for each in gathered.outcomes + gathered.notices if not each.is_safe] == []
    before = snapshot(root)
    assert gather(week.owner, [tmp_path / "pcs"]).n_unsafe == 0 and snapshot(root) == before

    datasets = load_datasets(root) if week.sessions(week.owner) else []
    analysed = [(who, stored) for d in datasets for who, stored in d.sessions.items()]
    assert all(week.person[stored.code] == who for who, stored in analysed)
    counts = {
        who: n
        for d in datasets
        if len(d.trials)
        for who, n in d.trials.value_counts("participant").items()
    }
    assert set(counts.values()) <= {10} and len(counts) == len(analysed)
    due = week.finished - week.excluded - week.withdrawn
    assert due - week.disturbed <= set(counts) <= due
    warnings = " ".join(warning for dataset in datasets for warning in dataset.warnings)
    for who in due - set(counts):
        own = [f for f in week.sessions(week.owner) if week.person[code_in(f)] == who]
        assert any(f"{f.relative_to(root).as_posix()} is not analysed" in warnings for f in own)

    for code, who in week.person.items():
        if who in week.withdrawn:
            assert [name for name, data in before.items() if code.encode() in data] in (
                [],
                ["withdrawn.csv"],
            )
            assert not any(each.participant == who for d in datasets for each in d.left_out)
