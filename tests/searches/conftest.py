import random

import pytest

_TOPICS = {
    "wine": "wine grapes vineyard harvest cellar vintage barrel tasting safra adega",
    "sport": "match goal league coach stadium referee season striker campeão torcida",
    "health": "vaccine hospital patients nurses clinic virus doctors treatment saúde remédio",
}
_COMMON = "the a of in said on new year today people city report more after with"


@pytest.fixture(scope="session")
def examples():
    """`examples(n)` gives n made-up texts for each topic, and their labels."""

    def make(count, seed=0, signal=6):
        draw = random.Random(seed)
        texts, labels = [], []
        for _ in range(count):
            for label, words in _TOPICS.items():
                text = draw.choices(words.split(), k=signal) + draw.choices(_COMMON.split(), k=20)
                texts.append(" ".join(draw.sample(text, len(text))))
                labels.append(label)
        return texts, labels

    return make
