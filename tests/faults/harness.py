"""One seeded round: nights of faulty runs, then healthy ones, compared with an undisturbed run."""

import json
import signal
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, field
from random import Random

from receivers import MailServer, Webhook, text_of
from support import Reply, Site

from faults.worlds import Cellar, Gazette

NIGHTS = 3
ADDRESSES = ("ana@example.org", "rui@example.org")
# After these, a recipient may rightly get something twice.
CRASHES = ("kill_after_cpu", "kill_at_step", "kill_in_mail", "kill_in_webhook", "disk_full")
FAULTS = (*CRASHES, "stop_at_step", "feed_bytes", "address", "mail", "webhook", "page")
SENDERS = """
    [senders.mail]
    type = "email"
    host = "127.0.0.1"
    port = {port}
    security = "none"
    from = "docclass@example.org"
    to = {addresses}
    [senders.hook]
    type = "webhook"
    url = "{hook}"
    [senders.table]
    type = "sql"
    url = "sqlite:///results.db"
"""


@dataclass
class Outcome:
    seed: int
    job: str
    # Each run's faults, exit status and output.
    history: list = field(default_factory=list)
    owed: int = 0
    lost: list = field(default_factory=list)
    # Facts that came only with the second healthy run.
    late: int = 0
    repeats: int = 0
    # Broken promises other than a loss.
    wrong: list = field(default_factory=list)


def play(seed, launcher, folder):
    """Even seeds classify and odd ones enrich."""
    random = Random(seed)
    with Site() as site, MailServer() as mail, Webhook() as hook:
        world = (Cellar if seed % 2 else Gazette)(site, random)
        outcome = Outcome(seed, world.job)

        def user(name):
            return _User(folder / name, world, launcher, site, mail, hook, outcome)

        # It shows how long a run is, so that faults can fall anywhere within one.
        usual = user("measure").run({})
        assert usual["status"] == 0, usual["log"]
        disturbed = user("disturbed")
        if random.random() < 0.5:
            disturbed.run({})
            world.change()
        for _ in range(NIGHTS):
            disturbed.run(_draw_faults(random, usual))
            world.change()
        disturbed.run({})
        after_one = {name: set(facts) for name, facts in disturbed.got.items()}
        disturbed.run({})
        undisturbed = user("undisturbed")
        undisturbed.run({})

    got = {name: set(facts) for name, facts in disturbed.got.items()}
    expected = set(undisturbed.got["feed"])
    if not expected or any(set(facts) != expected for facts in undisturbed.got.values()):
        outcome.wrong.append(f"the undisturbed run gave {undisturbed.got}")
    owed = world.owed(expected, got)
    outcome.owed = len(owed) * len(got)
    outcome.lost = [(name, fact) for name in got for fact in sorted(owed - got[name])]
    outcome.late = sum(len(got[name] - after_one[name]) for name in got)
    sent = [disturbed.got[name] for name in (*ADDRESSES, "webhook")]
    outcome.repeats = sum(facts.total() - len(facts) for facts in sent)
    crashed = any(faults.keys() & CRASHES for faults, _, _ in outcome.history)
    if outcome.repeats and not crashed and world.job == "classify":
        outcome.wrong.append("something was sent twice, though no run crashed")
    outcome.wrong += [f"{fact} had two ids" for fact, ids in disturbed.ids.items() if len(ids) > 1]
    return outcome


def _draw_faults(random, usual):
    def step():
        return random.randrange(usual["steps"])

    first = step()
    values = {
        "kill_after_cpu": random.uniform(0.2, 1) * usual["cpu"],
        "kill_at_step": step(),
        "stop_at_step": step(),
        "disk_full": [first, first + random.choice([2, 6, 10**6])],
        "feed_bytes": random.randrange(2000),
        "address": random.choice(ADDRESSES),
        # Whether the receiver had accepted the message when the run died.
        "kill_in_mail": random.random() < 0.5,
        "kill_in_webhook": random.random() < 0.5,
        "page": random.random(),
    }
    return {name: values.get(name) for name in random.sample(FAULTS, random.choice([1, 1, 2, 3]))}


class _User:
    """A folder with a config, and all that its recipients have got from runs in it."""

    def __init__(self, folder, world, launcher, site, mail, hook, outcome):
        self._folder, self._world, self._launcher = folder, world, launcher
        self._site, self._mail, self._hook, self._outcome = site, mail, hook, outcome
        self.got = {name: Counter() for name in (*ADDRESSES, "webhook", "table", "feed")}
        self.ids = defaultdict(set)
        folder.mkdir(parents=True)
        senders = SENDERS.format(port=mail.port, addresses=list(ADDRESSES), hook=hook.url)
        (folder / "docclass.toml").write_text(world.config() + senders)
        self._args = [*world.prepare(folder), "-o", "feed.jsonl", "-s", "RETRY_ENABLED=0"]

    def run(self, faults):
        self._world.publish()
        self._disturb(faults)
        end = self._launcher.run(self._folder, self._args, faults)
        status = end["status"]
        self._outcome.history.append((faults, status, end["log"]))
        # 2 is a store that cannot be opened.
        allowed = (0, 1, 2, -signal.SIGKILL, -signal.SIGTERM) if faults else (0,)
        if status not in allowed:
            self._outcome.wrong.append(f"exit status {status} with {faults}")
        self._collect()
        return end

    def _disturb(self, faults):
        def reply(kill, refuse, refusal, acceptance):
            if kill in faults:
                self._launcher.kill()
            return refusal if refuse in faults or not faults.get(kill, True) else acceptance

        self._mail.refused = {faults.get("address")}
        self._mail.on_data = lambda _: reply("kill_in_mail", "mail", "451 try later", None)
        self._hook.status = lambda: reply("kill_in_webhook", "webhook", 503, 200)
        if "page" in faults:
            paths = sorted(self._site.pages)
            self._site.pages[paths[int(faults["page"] * len(paths))]] = Reply(status=503)

    def _collect(self):
        for address in ADDRESSES:
            for message in self._mail.mail(address):
                for fact in self._world.facts_in_mail(text_of(message)):
                    self._tell(address, fact)
        self._mail.received.clear()
        posted = [each for body in self._hook.bodies for each in body["answers"] + body["rows"]]
        self._hook.requests.clear()
        for name, records in (
            ("webhook", posted),
            ("table", self._table()),
            ("feed", self._feed()),
        ):
            for record in records:
                for fact, id in self._world.facts_in(record):
                    self._tell(name, fact)
                    self.ids[fact].add(id)

    def _tell(self, recipient, fact):
        self.got[recipient][fact] += 1
        for old in self._world.outdated_by(fact):
            del self.got[recipient][old]

    def _table(self):
        table = "docclass_answers" if self._world.job == "classify" else "docclass_rows"
        with closing(sqlite3.connect(self._folder / "results.db")) as database:
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
                yield from (
                    json.loads(data) for (data,) in database.execute(f"SELECT data FROM {table}")
                )

    def _feed(self):
        feed = self._folder / "feed.jsonl"
        for line in feed.read_bytes().splitlines() if feed.exists() else ():
            # Half a line was never delivered.
            with suppress(ValueError):
                yield json.loads(line)
