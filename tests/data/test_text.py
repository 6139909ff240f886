import random
from collections import Counter

import numpy as np
import pytest

from geea_pyg.data import build_graph, own_names
from geea_pyg.data.readings import read_values
from geea_pyg.data.text import count_grams, fold, lexical_form, words


@pytest.mark.parametrize(
    "spellings",
    [
        ["1999-09-21", "21.09.1999", "9/21/1999", "Sept. 21st, 1999", "21 September 1999", "19990921"],
        ['"1999-09-21"^^<http://www.w3.org/2001/XMLSchema#date>', "+1999-09-21T00:00:00Z", "1999/9/21"],
        ["1234.5", "1,234.50", "1.234,5", "1 234,5", "$1,234.50", '"1.2345E3"', "1234,50 €"],
        ["212/288-0033", "(212) 288 0033", "2122880033"],
        ["Lud&#228;scher", "LUDÄSCHER", '"Ludascher"@de', " Luda\u0308scher. "],
    ],
)
def test_spellings_of_one_value_share_a_reading(spellings):
    readings = read_values(fold(list(map(lexical_form, spellings))))["exact"].to_list()
    assert set.intersection(*map(set, readings))


def test_different_values_share_none():
    values = ["-5", "5", "3.5", "35", "007", "7", str(2**60), str(2**60 + 1), "1999-01-02", "1999-02-01", "", "?"]
    readings = [reading for row in read_values(fold(values))["exact"].to_list() for reading in row]
    assert len(readings) == len(set(readings)) == len(values) - 2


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
