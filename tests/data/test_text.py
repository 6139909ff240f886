import random
from collections import Counter

import numpy as np
import pytest

from geea_pyg.data import build_graph, own_names
from geea_pyg.data.text import count_grams, fold, words


@pytest.mark.parametrize("sizes", [(3,), (2, 3)])
def test_gram_counts_equal_plain_counting(sizes):
    rng = random.Random(0)
    texts = ["".join(rng.choices("ab北 \n,", k=rng.randrange(12))) for _ in range(60)]
    padded = ([f" {word} " for word in text.replace(",", " ").split()] for text in texts)
    bags = [Counter(w[i : i + n] for w in row for n in sizes for i in range(len(w) - n + 1)) for row in padded]
    counts = count_grams(words(fold(texts)), sizes)
    expected = [[sum(count * b[gram] for gram, count in a.items()) for b in bags] for a in bags]
    assert np.array_equal((counts @ counts.T).toarray(), expected)


@pytest.mark.parametrize(
    ("ids", "names"),
    [
        (["http://a.example/Q1", "http://a.example/Q22", "http://a.example/Person"], ["Person", "", ""]),
        (["item 1", "item 2", "Sony PSLX350H turntable"], ["Sony PSLX350H turntable", "", ""]),
        (["Oslo", "Bergen", "U2"], ["Bergen", "Oslo", "U2"]),
    ],
)
def test_codes_are_no_names(ids, names):
    assert own_names(build_graph([], entities=ids)) == names
