"""Makes each storage operation of a command fail in turn, and checks that nothing is ever lost."""

import io
import itertools
import re
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

from corpus_assets.core.errors import CorpusError
from corpus_assets.llm import cache
from corpus_assets.store import locks
from corpus_assets_tests.project import english

ACTIONS = ("first build", "build", "tag", "gc", "delete")
COMMANDS = {"tag": ["tag", "v2"], "gc": ["gc"], "delete": ["versions", "--delete", "v2"]}
TEXTS = [english(n, 20) for n in range(4)] + ["SALE " + english(4, 20)]
NOTE = b"Not ours."


@dataclass
class Result:
    faults: int = 0
    states: int = 0  # many faults leave the same files, which are checked once


def below(files, folder):
    return {n.removeprefix(f"{folder}/"): c for n, c in files.items() if n.startswith(f"{folder}/")}


@contextmanager
def steady():
    """No timer adds an operation of its own, and a dead holder's lease is taken over at once."""
    leases = {"RENEW_SECONDS": 1e4, "LEASE_SECONDS": 0, "POLL_SECONDS": 0.001}
    # The second build also merges the verdicts' files.
    verdicts = {"FLUSH_SECONDS": 1e4, "MOST_SMALL": 1}
    with mock.patch.multiple(locks, **leases), mock.patch.multiple(cache, **verdicts):
        yield


class Sweep:
    """Last week's corpus is tagged `v1`, and a note lies in its export. One source file has gone
    since, and another has come."""

    def __init__(self, project, place, vllm):
        self.project, self.place, self.vllm = project, place, vllm
        self.starts = {"first build": place.save()}
        project.write("data/a.jsonl", TEXTS[:2])
        gone = project.write("data/b.jsonl", TEXTS[2:3])
        project.recipe(vllm.stage(), "dedup", output=place.output)
        assert self.run("build") == self.corpus("tag", "v1") == 0
        place.write("export/NOTES.txt", NOTE)
        self.old, self.v1 = self.exported(place.files()), below(place.files(), "versions/v1")
        gone.unlink()
        project.write("data/c.jsonl", [TEXTS[0], *TEXTS[3:]])
        for action in ACTIONS[1:]:
            self.starts[action] = place.save()
            assert self.run(action) == 0
        self.new = self.exported(place.files())
        assert self.old != self.new

    def corpus(self, *arguments):
        with redirect_stdout(said := io.StringIO()), redirect_stderr(said):
            code = self.project.corpus(*arguments)
        self.said = said.getvalue()
        return code

    def run(self, action):
        if action in COMMANDS:
            return self.corpus(*COMMANDS[action])
        try:
            self.project.build()
        except (CorpusError, OSError) as error:
            self.said = repr(error)
            return 1
        return 0

    def exported(self, files):
        return {name: each for name, each in below(files, "export").items() if name != "NOTES.txt"}

    def sweep(self, action, mode, choose=lambda numbers: numbers):
        """`choose` picks the numbers of the operations to fail, from all of them."""
        result, seen = Result(), set()
        faults = self._power_cuts if mode.startswith("power") else self._failures
        for words, succeeded, flushed in faults(action, mode, choose):
            result.faults += 1
            files = self.place.files()
            if (state := (_state(files), succeeded, frozenset(flushed))) not in seen:
                seen.add(state)
                try:
                    self._check(action, files, succeeded, flushed)
                except AssertionError as error:
                    raise AssertionError(f"{action}, {mode}, at {words}: {error}") from error
        result.states = len(seen)
        return result

    @contextmanager
    def _noting_flushes(self, action):
        flushed = set() if action == "first build" else set(map(cache.key_of, TEXTS[:3]))
        flushed |= set(map(cache.key_of, TEXTS)) if action in COMMANDS else set()
        flush = cache.VerdictCache.flush

        def noted(self):
            unsaved = [line[25:57].decode() for line in self._unsaved]
            flush(self)
            flushed.update(unsaved)

        with mock.patch.object(cache.VerdictCache, "flush", noted):
            yield flushed

    def _failures(self, action, mode, choose):
        def attempt(at):
            self.place.restore(self.starts[action])
            done = []
            with self._noting_flushes(action) as flushed, self.place.failing(mode, at, done):
                code = self.run(action)
            return done, code, flushed

        count = len(attempt(10**9)[0])
        numbers = choose(list(range(1, count + 1)))
        # On S3 a run may make a few requests more than the first did.
        for at in itertools.count(1) if len(numbers) == count else numbers:
            done, code, flushed = attempt(at)
            if len(done) >= at:
                yield f"{at} ({done[at - 1]})", code == 0, flushed
            elif at > count:
                return

    def _power_cuts(self, action, mode, choose):
        def note(words, image):
            cuts.append((words, image, set(flushed)))

        cuts = []
        self.place.restore(self.starts[action])
        with self._noting_flushes(action) as flushed, self.place.power_cuts(mode, note):
            assert self.run(action) == 0, self.said
        for at in sorted({*choose(list(range(1, len(cuts) + 1))), len(cuts)}):
            words, image, then = cuts[at - 1]
            self.place.restore(image)
            yield f"{at} ({words})", at == len(cuts), then

    def _check(self, action, files, succeeded, flushed):
        export, first = self.exported(files), action == "first build"
        unmarked = self.place.has_marker and "_SUCCESS" not in export
        before = {} if first else self.old if action == "build" else self.new
        if succeeded or action in COMMANDS:
            assert export == self.new, "the new export is not in place"
        assert unmarked or export in (before, self.new), "a reader sees a mixed export"
        if not first:
            assert NOTE in (files.get(f"{f}/NOTES.txt") for f in ("export", ".export-swap")), (
                "note lost"
            )
            assert below(files, "versions/v1") == self.v1, "last week's version has changed"
        v2 = below(files, "versions/v2")
        if "version.json" in v2 or (action == "tag" and succeeded) or action == "gc":
            assert self.new.items() <= v2.items() and "version.json" in v2, (
                "the version is not whole"
            )
        assert not (action == "delete" and succeeded and v2), "the version is still there"

        # All is whole but an export on S3 that lacks its marker, and `verify` has to say just that.
        code = self.corpus("verify")
        if "store/format.json" in files:
            publishing = unmarked and "store/published.json" in files
            assert code == publishing, f"verify says {self.said}"
            assert not code or "1 faults" in self.said, f"verify says {self.said}"

        del self.vllm.requests[:]
        assert self.run("build") == 0, "the next build fails"
        if action in COMMANDS:
            code = self.run(action)
            assert code == 0 or (action == "delete" and not v2), f"trying again says {self.said}"
        asked = [text for text in TEXTS if any(text in str(each) for each in self.vllm.requests)]
        assert flushed.isdisjoint(map(cache.key_of, asked)), "a flushed verdict was asked for again"
        files = self.place.files()
        assert self.exported(files) == self.new, "the next build gives other bytes"
        assert self.corpus("verify") == 0, f"after the next build, verify says {self.said}"
        if not first:
            assert files.get("export/NOTES.txt") == NOTE, "the note is not back"
            assert below(files, "versions/v1") == self.v1, "last week's version has changed"
        assert set(below(files, "set_aside").values()) <= {NOTE}, "a file of ours was set aside"
        v2 = below(files, "versions/v2")
        assert self.new.items() <= v2.items() if action in ("tag", "gc") else not v2, "v2 is wrong"


def _state(files):
    """The files, but for the random names and the times that differ from run to run."""
    plain = (
        (re.sub(r"\d{20}-|corpus-\w+|\.\w+\.partial|users/\w+", "", name), content)
        for name, content in files.items()
    )
    return hash(
        tuple(
            sorted(
                (name, b"" if ".locks/" in name else re.sub(rb'"created": "[^"]*"', b"", content))
                for name, content in plain
            )
        )
    )
