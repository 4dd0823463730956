"""The repeated product cards of a results page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from docclass.products.extraction.dom import (
    HEADINGS,
    Links,
    Node,
    hints,
    image_of,
    lineage,
    one_line,
    text_of,
)
from docclass.products.extraction.money import amounts_in
from docclass.products.extraction.regions import Place, Regions
from docclass.products.extraction.shown import Shown, Tag
from docclass.products.extraction.wording import ACTION, stock_in
from docclass.products.records import ScrapedProduct

# How far above its price a card may start, in elements.
_REACH = 9
_NOT_A_PRODUCT = re.compile(
    r"(?<![a-z])(?:add[-_]?to[-_]?\w+|wish_?list|buy_now)(?![a-z])"
    r"|[/=](?:cart|basket|carrinho|checkout|compare|login|account)(?:[/?&.]|$)"
    r"|[?&](?:(?:min_|max_)?price|preco|sort|order(?:by)?|filter[^=]*)=",
    re.IGNORECASE,
)
_NAME_HINT = re.compile(r" \w*(?:name|title|nome|titulo|nombre) ")
_NOT_A_NAME = re.compile(
    r" (?:brand|marca|vendor|manufacturer|seller|store|category|categoria|reviews?|rating|badge"
    r"|price|swatch) "
)
_CARD_HINT = re.compile(r" (?:product|produto|producto|result|resultado|hit) ")
_LISTS = frozenset(("ul", "ol", "tbody", "table", "main", "dl"))


@dataclass(frozen=True, slots=True)
class Card:
    product: ScrapedProduct
    node: Node
    place: Place


def find_cards(root: Node, shown: Shown, links: Links, regions: Regions) -> list[Card]:
    """Every card on the page, in order, whether it is a result or a suggestion."""
    finder = _Finder(root, shown, links)
    nodes = finder.priced()
    nodes += finder.siblings(nodes)
    if not any(regions.place(node) == Place.MAIN for node in nodes):
        nodes += finder.unpriced(nodes)
    order = {node.mem_id: index for index, node in enumerate(root.traverse())}
    nodes.sort(key=lambda node: order[node.mem_id])
    # A brand's or a seller's link comes back in many cards; a product's does not.
    spread = Counter(url for node in nodes for url in finder.targets(node))
    products = ((finder.product(node, spread), node) for node in nodes)
    return [
        Card(product, node, regions.place(node))
        for product, node in products
        if product.name and product.url
    ]


def card_at(nodes: list[Node], root: Node, shown: Shown, links: Links) -> list[ScrapedProduct]:
    """What each element holds, taken as a card. A name or a URL that it lacks is ""."""
    finder = _Finder(root, shown, links)
    spread = Counter(url for node in nodes for url in finder.targets(node))
    return [finder.product(node, spread) for node in nodes]


class _Finder:
    def __init__(self, root: Node, shown: Shown, links: Links) -> None:
        self._root, self._shown, self._links = root, shown, links
        self._anchors: dict[int, list[tuple[str, Node]]] = defaultdict(list)
        self._tags: dict[int, list[Tag]] = defaultdict(list)
        for anchor in root.css("a[href],[data-href],[data-url],[data-product-url]"):
            if url := self._target(anchor):
                for part, _ in zip(lineage(anchor), range(_REACH + 3), strict=False):
                    self._anchors[part.mem_id].append((url, anchor))
        for tag in shown.tags:
            for part, _ in zip(lineage(tag.node), range(_REACH + 3), strict=False):
                self._tags[part.mem_id].append(tag)
        self._titled = {
            part.mem_id for title in root.css("h1")[:1] if not title.css_first("a[href]")
            for part in lineage(title)
        }  # fmt: skip

    def priced(self) -> list[Node]:
        """Around each price, the widest element that is about one product only."""
        cores: dict[int, Node] = {}
        for tag in self._shown.tags:
            for part, _ in zip(lineage(tag.node), range(_REACH), strict=False):
                if part.mem_id in cores or part.mem_id in self._titled:
                    break
                if len(targets := self.targets(part)) > 12:
                    break
                if targets and self._name(part, max(targets, key=targets.__getitem__)):
                    cores[part.mem_id] = part
                    break
        return self._widened(list(cores.values()))

    def siblings(self, cards: list[Node]) -> list[Node]:
        """Sold-out products show no price, but sit among the others and look like them."""
        taken = {part.mem_id for card in cards for part in lineage(card)}
        shapes = {_shape(card) for card in cards}
        parents = {card.parent.mem_id: card.parent for card in cards if card.parent}
        return [
            node
            for parent in parents.values()
            for node in parent.iter()
            if node.mem_id not in taken
            and _shape(node) in shapes
            and 0 < len(self.targets(node)) < 6
        ]

    def unpriced(self, cards: list[Node]) -> list[Node]:
        """Shops that show prices only after a login still name their cards as products."""
        taken = {part.mem_id for card in cards for part in (*lineage(card), *card.traverse())}
        found: dict[int, Node] = {}
        for node in self._root.css("li[class],div[class],article[class],tr[class],a[class]"):
            if node.mem_id in taken or node.mem_id in self._titled:
                continue
            names = hints(node)
            if _CARD_HINT.search(names) and not re.search(r" (?:categor|filter|count|no )", names):
                targets = self.targets(node)
                is_plural = re.search(r" (?:list|grid|results|products) $", names)
                if (
                    len(targets) == 1
                    and not is_plural
                    and (node.css_first("img," + HEADINGS) or node.tag in ("li", "tr"))
                ):
                    found[node.mem_id] = node
                    taken.update(part.mem_id for part in node.traverse())
        return list(found.values())

    def targets(self, node: Node) -> dict[str, float]:
        """The addresses in an element, and how much each looks like that of its product."""
        weights: dict[str, float] = defaultdict(float)
        anchors = self._anchors.get(node.mem_id, ())
        if len(anchors) > 60:
            return dict.fromkeys((url for url, _ in anchors), 0)
        for url, anchor in anchors:
            names = hints(anchor) + (hints(anchor.parent) if anchor.parent else "")
            is_title = _NAME_HINT.search(names) or anchor.css_first(HEADINGS)
            is_title = is_title or (
                anchor.parent and (anchor.parent.tag or "") in HEADINGS.split(",")
            )
            weights[url] += (
                0.1
                if _NOT_A_NAME.search(names)
                else (
                    1
                    + 2 * bool(is_title)
                    + bool(anchor.css_first("img"))
                    + min(len(anchor.text(strip=True)), 40) / 20
                )
            )
        return weights

    def product(self, node: Node, spread: Counter[str]) -> ScrapedProduct:
        targets = self.targets(node)
        url = max(targets, key=lambda url: targets[url] / spread[url], default="")
        name = self._name(node, url) or ""
        tags = self._tags.get(node.mem_id, [])
        # An amount in the name, as in "Gift card $50", counts only if there is no other.
        apart = [tag for tag in tags if not _is_within(text_of(tag.node), name)]
        price = self._shown.price(apart or tags)
        coded = node.css_first("[data-sku],[data-product-sku],[data-product_sku]")
        codes = (
            (value for key, value in coded.attributes.items() if key.endswith("sku"))
            if coded
            else ()
        )
        return ScrapedProduct(
            url=url,
            name=name,
            price=price.value if price else None,
            currency=price.currency if price else None,
            image=image_of(node, self._links),
            sku=next(filter(None, codes), None),
            brand=_brand(node, name),
            availability=stock_in(Shown(node).text),
        )

    def _target(self, anchor: Node) -> str | None:
        attributes = anchor.attributes
        names = ("href",) if anchor.tag == "a" else ("data-href", "data-product-url", "data-url")
        href = next(filter(None, map(attributes.get, names)), "").strip()
        if href.startswith("#") or _NOT_A_PRODUCT.search(href) or anchor.tag in ("button", "img"):
            return None
        url = self._links.product(re.sub(r"#[\w-]*$", "", href))
        is_home = url and url.rstrip("/").count("/") == 2 and "?" not in url
        return None if is_home or url == self._links.page else url

    def _widened(self, cores: list[Node]) -> list[Node]:
        held = Counter(part.mem_id for core in cores for part in lineage(core))
        # A core around several others is their list, found from a stray amount in it.
        cores = [core for core in cores if held[core.mem_id] <= 2]
        ids = {core.mem_id for core in cores}
        cores = [core for core in cores if not self._is_part(core, ids, held)]
        held = Counter(part.mem_id for core in cores for part in lineage(core))
        cards = []
        for card in cores:
            for parent, _ in zip(lineage(card.parent), range(4), strict=False):
                if held[parent.mem_id] > 1 or parent.mem_id in self._titled:
                    break
                if parent.tag in _LISTS and card.tag in ("li", "tr") and self._is_whole(card):
                    break
                if self._adds_another(parent, card):
                    break
                card = parent
            cards.append(card)
        return cards

    def _is_part(self, core: Node, cores: set[int], held: Counter[int]) -> bool:
        """Of two cores, one within the other, the outer is the card if it is one product's."""
        if held[core.mem_id] == 2:
            return len(self.targets(core)) > 4
        outer = next((part for part in lineage(core.parent) if part.mem_id in cores), None)
        return outer is not None and len(self.targets(outer)) <= 4

    def _is_whole(self, card: Node) -> bool:
        return max(self.targets(card).values(), default=0) > 1

    def _adds_another(self, parent: Node, card: Node) -> bool:
        """Whether widening would take in a neighbour, a heading or a pager."""
        own, wider = self.targets(card), self.targets(parent)
        shape = _shape(card)
        for child in parent.iter():
            others = self.targets(child).keys() - own.keys()
            if (
                child.mem_id != card.mem_id
                and others
                and _shape(child) == shape
                and card.tag != "td"
            ):
                return True
        is_complete = max(own.values(), default=0) >= 3 and card.css_first("img") is not None
        return len(wider) > len(own) + 3 or (
            is_complete
            and wider == own
            and len(self._tags.get(parent.mem_id, ())) == len(self._tags.get(card.mem_id, ()))
            and len(parent.text(strip=True)) > len(card.text(strip=True)) + 20
        )

    def _name(self, node: Node, url: str) -> str | None:
        anchors = [anchor for target, anchor in self._anchors[node.mem_id] if target == url]
        names = (name for name in map(_as_name, _name_choices(node, anchors)) if name)
        name = next(names, None)
        if name and name.endswith(("...", "…")):
            start = name.rstrip(".… ")
            return next(
                (whole for whole in names if whole.startswith(start) and whole != name), name
            )
        return name


def _name_choices(node: Node, anchors: list[Node]) -> Iterator[str]:
    """Texts that may be the product's name, the likeliest first."""
    titles = [
        part
        for part in node.css(f"{HEADINGS},[class],[itemprop=name],[data-testid]")
        if ((part.tag or "") in HEADINGS.split(",") or _NAME_HINT.search(hints(part)))
        and not _NOT_A_NAME.search(hints(part))
        and part.mem_id != node.mem_id
    ]
    around = {part.mem_id for title in titles for part in lineage(title.parent)}
    titles = [title for title in titles if title.mem_id not in around]
    linked = {part.mem_id for anchor in anchors for part in (*lineage(anchor), *anchor.traverse())}
    yield from sorted((text_of(t) for t in titles if t.mem_id in linked), key=len, reverse=True)
    for anchor in sorted(anchors, key=lambda anchor: -len(anchor.text(strip=True))):
        yield from _lines(anchor)
    yield from (text_of(title) for title in titles if not title.css_first("a[href]"))
    for anchor in anchors:
        yield anchor.attributes.get("title") or anchor.attributes.get("aria-label") or ""
    yield from (image.attributes.get("alt") or "" for image in node.css("img[alt]"))
    if node.tag in ("tr", "li") or node.css_first("img"):
        yield from _lines(node)


def _lines(node: Node) -> list[str]:
    """The longest line first, without any price in it."""
    text = Shown(node).text
    if "\n" not in text and not amounts_in(text):
        return [text_of(node)]
    lines = []
    for line in text.split("\n"):
        amounts = amounts_in(line)
        if not amounts:
            lines.append(line)
        elif amounts[0].role == "price" and len(start := line[: amounts[0].start]) > 12:
            lines.append(start.rstrip(" -–—:|("))
    return sorted(lines, key=len, reverse=True)


def _as_name(text: str) -> str | None:
    name = one_line(text)
    rest = name
    for amount in reversed(amounts_in(name)):
        rest = rest[: amount.start] + rest[amount.end :]
    if ACTION.fullmatch(rest.strip(" .!:»›>→+-")) or not re.search(r"[^\W\d_]", rest):
        return None
    return name if 1 < len(name) <= 400 else None


def _is_within(text: str, name: str) -> bool:
    return text in name and len(text) > len(name) / 2


def _brand(node: Node, name: str) -> str | None:
    for part in node.css("[class*=brand i],[class*=vendor i],[class*=marca i]"):
        if not part.css_first("div,p,img") and 1 < len(text := text_of(part)) < min(len(name), 40):
            return text.rpartition(":")[2].strip() or None
    return None


def _shape(node: Node) -> tuple[str | None, str]:
    classes = (node.attributes.get("class") or "").split() if node.is_element_node else []
    return node.tag, re.sub(r"\d+|odd|even", "", classes[0]) if classes else ""
