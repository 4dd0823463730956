import pytest
from sending import answer, row, senders

from docclass import InputError, Sender, Summary
from docclass.senders.configured import make_sender
from docclass.senders.delivery import Delivery, Receipt
from docclass.store.database import Store

MAIL = {"type": "email", "host": "localhost", "from": "a@example.org", "to": "b@example.org"}
HOOK = {"type": "webhook", "url": "http://127.0.0.1/"}


class Keeper(Sender):
    kept = None

    def __init__(self, token=None):
        self.token = token

    def close(self, summary):
        Keeper.kept = self.token


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"type": "emial"}, "Did you mean 'email'"),
        (MAIL | {"group": "a"}, "Did you mean 'groups'"),
        (MAIL | {"groups": []}, "groups is empty"),
        (MAIL | {"to": []}, "to is empty"),
        (MAIL | {"to": "bob"}, "'bob' is not one e-mail address"),
        (MAIL | {"url": "s3cr3t"}, "takes no url"),
        (MAIL | {"user": "me", "password": "s3cr3t"}, "keep secrets in the environment"),
        (MAIL | {"user": "me", "password": "${UNSET_VARIABLE}"}, "UNSET_VARIABLE is not set"),
        (MAIL | {"user": "me"}, "both user and password"),
        (MAIL | {"port": "smtp"}, "must be a number"),
        (MAIL | {"host": "localhost:25"}, "Put the port in port"),
        (MAIL | {"ca_file": "absent.pem"}, "ca_file 'absent.pem'"),
        (MAIL | {"job": "enrich", "labels": "a"}, "cannot be chosen by labels"),
        ({"type": "email", "to": "b@example.org"}, "'host' is missing"),
        ({"type": "email", "to": "b@example.org", "via": "team"}, "names no sender"),
        ({"type": "sql", "url": "s3cr3t"}, "must name a database"),
        ({"type": "sql", "url": "sqlite://"}, "must name a database"),
        ({"type": "apprise", "url": "nothing://s3cr3t"}, "Apprise cannot use"),
        (HOOK | {"url": "file:///s3cr3t"}, "starts with https"),
        (HOOK | {"url": ["s3cr3t"]}, "one address"),
        (HOOK | {"headers": {"A": "s3cr3t\nB: c"}}, "one line"),
        ({"type": "absent.Sender"}, "Cannot load"),
        ({"type": "collections.Counter"}, "subclass of docclass.Sender"),
    ],
)
def test_a_bad_table_is_named(keys, message):
    with pytest.raises(InputError, match=f"senders.team: .*{message}") as refusal:
        senders(team=keys)
    assert "s3cr3t" not in str(refusal.value)


def test_each_job_gets_its_own_senders():
    tables = {"all": HOOK, "client": HOOK | {"groups": "a"}, "prices": HOOK | {"job": "enrich"}}
    assert [each.name for each in senders("classify", **tables)] == ["all", "client"]
    assert [each.name for each in senders("enrich", **tables)] == ["all", "prices"]


def test_addresses_from_the_environment_are_not_in_names(monkeypatch):
    monkeypatch.setenv("LIST", "x@example.org, y@example.org")
    made = senders(team=MAIL | {"to": ["${LIST}", "B@example.org", "b@example.org"]})
    assert len({each.name for each in made}) == len(made) == 3
    assert [each.name for each in made if "@" in each.name] == ["team (b@example.org)"]


def test_own_sender_gets_its_options(monkeypatch):
    monkeypatch.setenv("TOKEN", "t")
    sender = make_sender("own", type=f"{__name__}:Keeper", options={"token": "${TOKEN}"})
    sender.close(Summary("gazette", "classify", True))
    assert Keeper.kept == "t"


def test_a_refused_address_is_retried_alone(mail, tmp_path):
    team = {"type": "email", "via": "smtp", "to": ["a@example.org", "b@example.org"], "groups": "g"}

    def run():
        with Store(tmp_path / "store.db") as store:
            delivery = Delivery(store, senders(smtp=mail.keys, team=team), has_feed=False)
            delivery.answer(answer(group="g"), Receipt("gazette", "1"))
            return [each.subject for each in delivery.close(Summary("gazette", "classify", True))]

    mail.refused.add("b@example.org")
    assert run() == ["sender team (b@example.org)"]
    mail.refused.clear()
    assert run() == run() == []
    assert [to for to, _ in mail.received] == [["a@example.org"], ["b@example.org"]]


def test_a_price_that_returns_is_sent_after_an_unconfirmed_change(hook, tmp_path):
    def run(price, confirmed=True):
        with Store(tmp_path / "store.db") as store:
            made = senders("enrich", app=HOOK | {"url": hook.url})
            delivery, receipt = Delivery(store, made, has_feed=False), Receipt("s", "7", str(price))
            delivery.supersede([receipt])
            delivery.row(row(price=price), receipt)
            (delivery if confirmed else made[0]).close(Summary("shop", "enrich", True))

    run(10)
    run(8, confirmed=False)
    run(10)
    run(10)
    assert [body["rows"][0]["row"]["match_price"] for body in hook.bodies] == [10, 8, 10]
