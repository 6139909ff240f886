"""Hide entities of the right graph, invent them again from the left one, and print both side by side.

python examples/synthesize_entities.py [BENCHMARK_FOLDER]

As in Table 4 of the GEEA paper. A star marks what the hidden entity really had.
"""

import sys

import networkx as nx

import geea_pyg
from geea_pyg.data import entity_labels, local_names, synthesis_split, to_networkx

world = geea_pyg.load_pair(sys.argv[1]) if len(sys.argv) > 1 else geea_pyg.demo_pair(500)
(pair, split, _), hidden = synthesis_split(world, world.split())
result = geea_pyg.align(pair, split=split, names=False)

sources, targets = (graph["entity"].ids[rows[:5].numpy()] for graph, rows in zip(world.graphs, hidden, strict=True))
real = nx.Graph(to_networkx(world.right))
label = dict(zip(world.right["entity"].ids, entity_labels(world.right), strict=True))
label |= dict(zip(world.right["attribute"].ids, local_names(world.right["attribute"].ids), strict=True))


def listed(items, true=()):
    return ", ".join(label[item] + "*" * (item in true) for item in list(items)[:10])


for entity, target in zip(geea_pyg.synthesize(result, sources), targets, strict=True):
    neighbours = [triple.tail if triple.head == entity.id else triple.head for triple in entity.triples]
    keys = [key for key, probability in entity.attributes if probability >= 0.5]
    print(f"\n{entity.label}, hidden as {label[target]}")
    print("  true neighbours:     ", listed(real[target]))
    print("  invented neighbours: ", listed(neighbours, real[target]))
    print("  true attributes:     ", listed(real.nodes[target]))
    print("  invented attributes: ", listed(keys, real.nodes[target]))
    if entity.image is not None:
        print("  nearest image:       ", label[entity.image])

print("\nFrom noise alone:", geea_pyg.sample(result, 2).describe(), sep="\n")
