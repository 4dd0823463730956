"""A site and a shop that change from night to night.

Every piece of news is a unique token, so that it can be found in whatever a recipient was sent.
"""

import json
import re
from itertools import count

from support import Reply, page

_FILLER = "The office is open on weekdays, and closed on holidays."


class Gazette:
    """Listings that lead to notices. Notices appear, gain or change a passage, and vanish."""

    job = "classify"

    def __init__(self, site, random):
        self._site, self._random, self._numbers = site, random, count(100)
        self._notices, self._homes = {}, {}
        self._cut_height = random.choice([0, 0, 1])
        for _ in range(8):
            self._add()

    def config(self):
        return f"""
            [sites.source]
            start = "{self._site.url}/"
            query = "recall"
            remember = true
            removed = true
            cut_height = {self._cut_height}
            delay = 0
        """

    def prepare(self, folder):
        return ["crawl", "source"]

    def change(self):
        self._add()
        for path in self._random.sample(sorted(self._notices), 3):
            passages = self._notices[path]
            # Below the cut height, an edit to a notice is meant to go unseen.
            kinds = ["add"] if self._cut_height else ["add", "gain", "edit", "vanish"]
            match self._random.choice(kinds):
                case "add":
                    self._add()
                case "gain":
                    passages.append(self._passage(path))
                case "edit":
                    passages[0] = self._passage(path)
                case "vanish":
                    del self._notices[path]

    def publish(self):
        lists = {f"/list{n}": [p for p in self._notices if p.endswith(f"-{n}")] for n in range(3)}
        pages = {"/": page("Notices", *lists)}
        pages |= {path: page("A list", *notices) for path, notices in lists.items()}
        pages |= {
            path: page(f"</p><p>{_FILLER}</p><p>".join(passages), title=path)
            for path, passages in self._notices.items()
        }
        self._site.pages = {
            path: Reply(body, headers={"ETag": f'"{hash(body)}"'}) for path, body in pages.items()
        }

    def facts_in_mail(self, text):
        removed = re.findall(r"\[removed\] (/notice\S+)", text)
        return re.findall(r"lot\d+", text) + [f"removed {path}" for path in removed]

    def facts_in(self, record):
        """Each fact of a feed item, or of a webhook's or table's record, with its id."""
        for answer in record.get("answers") or [record]:
            if answer["change"] == "removed":
                yield f"removed {record['title']}", answer["id"]
            for fact in re.findall(r"lot\d+", json.dumps(answer["snippets"])):
                yield fact, answer["id"]

    def outdated_by(self, fact):
        return []

    def owed(self, undisturbed, got):
        """News that came and went is owed to all if anyone heard of it, and so is its removal."""
        heard = set().union(*got.values())
        paths = {self._homes[fact] for fact in heard if fact.startswith("lot")}
        return undisturbed | heard | {f"removed {path}" for path in paths - self._notices.keys()}

    def _add(self):
        number = next(self._numbers)
        path = f"/notice{number}-{number % 3}"
        self._notices[path] = [self._passage(path)]

    def _passage(self, path):
        token = f"lot{next(self._numbers)}"
        self._homes[token] = path
        return f"A recall of {token} was ordered."


class Cellar:
    """A shop with a search page. Prices move, and wines come into stock."""

    job = "enrich"
    _ESTATES = ("Melro", "Raposa", "Coruja", "Lontra", "Texugo", "Falcão", "Javali", "Gineta")

    def __init__(self, site, random):
        self._site, self._random, self._numbers = site, random, count(100)
        self._wines = [f"Quinta {name} Tinto {2011 + n}" for n, name in enumerate(self._ESTATES)]
        self._prices = {number: next(self._numbers) for number in range(6)}
        self._first_prices = dict(self._prices)
        self._wine_at = {f"price {price}": number for number, price in self._prices.items()}

    def config(self):
        return f"""
            catalogue = "wines.csv"
            [shops.source]
            search = "{self._site.url}/search?q={{query}}"
            delay = 0
        """

    def prepare(self, folder):
        rows = (f"{number},{name}" for number, name in enumerate(self._wines))
        (folder / "wines.csv").write_text("\n".join(["id,name", *rows]), "utf-8")
        return ["crawl", "source", "-a", "changes_only=true"]

    def change(self):
        for number in self._random.sample(range(len(self._wines)), 4):
            first = self._first_prices.get(number)
            # A sale ends: whoever heard of the sale must hear that too.
            returns = first and first != self._prices[number] and self._random.random() < 0.6
            self._prices[number] = first if returns else next(self._numbers)
            self._wine_at[f"price {self._prices[number]}"] = number

    def publish(self):
        def search(call):
            asked = call.query["q"].lower()
            return self._page(n for n in self._prices if self._ESTATES[n][:4].lower() in asked)

        self._site.pages = {f"/wine{number}": self._page([number]) for number in self._prices}
        self._site.pages["/search"] = search

    def facts_in_mail(self, text):
        matched = re.search(r"== Matched ==(.*?)(?:^==|^Coverage|\Z)", text, re.S | re.M)
        return [f"price {n}" for n in re.findall(r"EUR (\d+)\.00", matched[1] if matched else "")]

    def facts_in(self, record):
        row = record.get("row", record)
        if row["match_status"] == "matched":
            yield f"price {row['match_price']:.0f}", None

    def outdated_by(self, fact):
        wine = self._wine_at[fact]
        return [other for other in self._wine_at if self._wine_at[other] == wine and other != fact]

    def owed(self, undisturbed, got):
        """A row stands for the present: a price that has since moved again is owed to nobody."""
        return undisturbed

    def _page(self, numbers):
        products = [
            {
                "@context": "https://schema.org",
                "@type": "Product",
                "name": self._wines[number],
                "url": f"{self._site.url}/wine{number}",
                "offers": {"@type": "Offer", "price": self._prices[number], "priceCurrency": "EUR"},
            }
            for number in numbers
        ]
        markup = f'<script type="application/ld+json">{json.dumps(products)}</script>'
        return page(markup if products else "No results found.")
