"""Invented wines, groceries and gadgets in Portuguese, as a catalogue and a shop would name them.

The public sets have no groceries, no Portuguese and no 100,000 rows. Products here come in
families whose members differ in one detail, and the shop stocks only some of them.
"""

import random
import unicodedata
from dataclasses import dataclass

SYLLABLES = [c + v for c in [*"bcdfglmnprstv", "br", "tr", "ch"] for v in "aeiou"]
SHORT = {
    "Quinta": "Qta.", "Reserva": "Res.", "Cabernet": "Cab.", "Sauvignon": "Sauv.", "Tinto": "Tto",
    "Biscoito": "Bisc.", "Recheado": "Rech.", "Chocolate": "Choc.", "Tradicional": "Trad.",
    "Detergente": "Deterg.", "Líquido": "Liq", "Sabonete": "Sab.", "Iogurte": "Iog.",
    "Especial": "Esp.", "Selecção": "Sel.", "Torrado": "Torr.", "Amaciante": "Amac.",
}  # fmt: skip
OTHER_UNITS = {
    "750ml": ["750 ml", "0,75L", "75cl"], "1,5L": ["1500ml", "1.5 L"], "1kg": ["1 Kg", "1000g"],
    "500g": ["500 g", "500gr"], "1L": ["1 Litro", "1000ml"], "128GB": ["128 GB"],
}  # fmt: skip


@dataclass(frozen=True)
class Aisle:
    kinds: str
    brand_starts: str
    lines: str
    variants: str
    sizes: str
    years: str
    chatter: str


AISLES = [
    Aisle(
        "Vinho",
        "Quinta do|Casa|Herdade da|Monte|Viña|Finca|||",
        "|||Reserva|Gran Reserva|Selecção Especial|Vinhas Velhas|Colheita|Superior|Família|Terroir",
        "Tinto|Tinto|Branco|Rosé|Malbec|Cabernet Sauvignon|Merlot|Chardonnay|Baga|Arinto|Encruzado",
        "750ml|750ml|750ml|750ml|375ml|1,5L",
        "2016|2017|2018|2019|2020|2021|2022",
        "Português|Douro|Alentejo|Chileno|Garrafa|Mendoza|DOC|Importado",
    ),
    Aisle(
        "Biscoito Recheado|Iogurte|Suco|Gelatina|Bolo|Cereal Matinal|Barra de Cereais",
        "",
        "|||Zero|Light|Kids|Premium|Caseiro|Grego|Crocante",
        "Chocolate|Morango|Baunilha|Goiaba|Ameixa|Milho|Doce de Leite|Frutas Vermelhas|Caju|Mel",
        "90g|130g|200g|500g|1kg",
        "",
        "Pacote|Sabor|Embalagem|Unidade|Oferta",
    ),
    Aisle(
        "Café Torrado|Arroz|Macarrão|Farinha de Trigo|Molho de Tomate|Feijão",
        "|||Tio|Dona",
        "|||Orgânico|Gourmet|Premium",
        "Tradicional|Extra Forte|Parboilizado|Integral|Parafuso|Espaguete|Carioca|Manjericão",
        "250g|500g|1kg|5kg",
        "",
        "Pacote|Tipo 1|Embalagem|Pouch|Oferta",
    ),
    Aisle(
        "Detergente Líquido|Amaciante|Sabonete Líquido|Shampoo|Desinfetante|Limpador Multiuso",
        "",
        "|||Concentrado|Baby|Nutrição|Antibac|Intense",
        "Neutro|Limão|Coco|Lavanda|Erva Doce|Brisa|Floral|Eucalipto|Maçã|Aloe Vera",
        "200ml|350ml|500ml|1L|2L",
        "",
        "Frasco|Fragrância|Embalagem Econômica|Squeeze",
    ),
    Aisle(
        "Smartphone|Tablet|Console Portátil",
        "",
        "A14|A15|A34|G54|G84|Note 12|Note 13|Note 13 Pro|Edge 40|Edge 40 Neo|S23|S23 Ultra|S23 FE",
        "Preto|Azul|Verde|Branco|Creme|Titânio",
        "64GB|128GB|256GB",
        "",
        "Dual Chip|Tela 6,5|Câmera 50MP|Octa-Core|Android|Wi-Fi|Desbloqueado",
    ),
]


def generated(count, seed=0):
    """`count` rows, as many offers, and the true pairs of ids."""
    draw = random.Random(seed)
    rows, offers, gold, seen = [], [], set(), set()
    while len(rows) < count or len(offers) < count:
        aisle = draw.choice([AISLES[0], *AISLES])
        for product in _family(draw, aisle):
            if product in seen:
                continue
            seen.add(product)
            number = len(seen)
            in_catalogue = len(rows) < count and draw.random() < 0.6
            in_shop = len(offers) < count and draw.random() < 0.6
            if in_catalogue:
                rows.append({"id": f"m{number}", "name": _as_typed(draw, product)})
            if in_shop:
                offers.append({"id": f"c{number}", "name": _as_sold(draw, product, aisle)})
            if in_catalogue and in_shop:
                gold.add((f"m{number}", f"c{number}"))
            elif in_catalogue and len(offers) < count and draw.random() < 0.1:
                name = f"Kit {draw.choice('236')} {_as_sold(draw, product, aisle)}"
                offers.append({"id": f"k{number}", "name": name})
    return rows, offers, gold


def _pick(draw, choices):
    return draw.choice(choices.split("|"))


def _family(draw, aisle):
    def word():
        return "".join(draw.choices(SYLLABLES, k=draw.choice([2, 3, 3, 4]))).title()

    brand = f"{_pick(draw, aisle.brand_starts)} {word()} {word() * (draw.random() < 0.3)}".strip()
    details = [aisle.lines, aisle.variants, aisle.years, aisle.sizes]
    kind, chosen = _pick(draw, aisle.kinds), [_pick(draw, each) for each in details]
    for _ in range(draw.choice([1, 2, 3, 5, 8])):
        yield (kind, brand, *chosen)
        changed = draw.choice([0, 1, 1, 2, 3])
        chosen[changed] = _pick(draw, details[changed])


def _as_typed(draw, product):
    kind, *rest = product
    words = " ".join(rest if kind == "Vinho" and draw.random() < 0.6 else product).split()
    if draw.random() < 0.3:
        plain = unicodedata.normalize("NFKD", " ".join(SHORT.get(word, word) for word in words))
        return plain.encode("ascii", "ignore").decode().upper().replace(".", "")
    return " ".join(words)


def _as_sold(draw, product, aisle):
    kind, brand, line, variant, year, size = product
    size = draw.choice([size, *OTHER_UNITS.get(size, [])])
    size = "" if product[-1] == "750ml" and draw.random() < 0.4 else size
    middle = draw.choice([[brand, line, variant]] * 2 + [[variant, brand, line]])
    parts = [kind, *middle, year, size]
    for _ in range(draw.choice([0, 0, 1, 1, 2, 3])):
        parts.insert(draw.choice([1, -1, len(parts)]), _pick(draw, aisle.chatter))
    words = " ".join(parts).split()
    return " ".join(SHORT.get(word, word) if draw.random() < 0.15 else word for word in words)
