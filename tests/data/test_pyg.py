import copy

import pytest
import torch
import torch_geometric.transforms as T
from torch.testing import assert_close
from torch_geometric.data import Data, HeteroData

from geea_pyg import InputError, KGPair
from geea_pyg.data import ATTRIBUTES, TRIPLES, build_graph, from_pyg, type_rows, typed_links

NO_LINKS = torch.zeros(2, 0, dtype=torch.long)


def library(writer="author", widths=(4, 4)):
    graph = HeteroData()
    graph[writer].x, graph["paper"].x = torch.randn(2, widths[0]), torch.randn(3, widths[1])
    graph["venue"].num_nodes, graph["venue"].ids = 1, ["ICLR"]
    graph[writer, "writes", "paper"].edge_index = torch.tensor([[0, 1, 1], [0, 1, 2]])
    graph["paper", "in", "venue"].edge_index = torch.tensor([[2], [0]])
    return graph


def facts(graph):
    ids, triples = graph["entity"].ids, graph[TRIPLES]
    return {
        (ids[h], graph.relation_ids[r], ids[t]) for h, t, r in zip(*triples.edge_index, triples.edge_type, strict=True)
    }


def test_typed_graphs_go_in_and_their_links_come_back():
    left, right = library(), library("person", (2, 5))
    links = {("author", "person"): torch.tensor([[1], [0]]), ("paper", "paper"): torch.tensor([[0, 2], [1, 2]])}
    pair = from_pyg(left, T.ToUndirected()(right), links).to("cpu")
    assert facts(pair.right) == {
        *((f"person/{a}", "person/writes/paper", f"paper/{p}") for a, p in [(0, 0), (1, 1), (1, 2)]),
        ("paper/2", "paper/in/venue", "venue/ICLR"),
    }
    assert pair.links.tolist() == [[1, 2, 4], [0, 3, 4]]
    assert_close(typed_links(pair, pair.links), links)
    assert_close(pair.left["entity"].x[type_rows(pair.left)["paper"]], left["paper"].x)
    assert pair.left["entity"].x_mask.tolist() == [True] * 5 + [False]
    assert_close(pair.right["entity"].x_person[:2], right["person"].x)
    assert pair.left["attribute"].ids[pair.left[ATTRIBUTES].edge_index[1, -1]] == "type/venue"
    assert left.node_types == ["author", "paper", "venue"]


def test_plain_data_keeps_its_rows():
    data = Data(x=torch.randn(4, 3), edge_index=torch.tensor([[2, 0], [1, 2]]), edge_type=torch.tensor([1, 0]))
    pair = KGPair(data, Data(edge_index=data.edge_index), torch.tensor([[3], [0]]))
    assert (pair.sizes, facts(pair.left)) == ((4, 3), {(2, 1, 1), (0, 0, 2)})
    assert pair.left["entity"].x is data.x


def test_dbp15k_keeps_its_split_and_sums_its_words():
    edges, links = torch.stack([torch.arange(29), torch.arange(1, 30)]), torch.arange(30).repeat(2, 1)
    sides = {
        f"{k}{s}": v
        for s in "12"
        for k, v in {"x": torch.randn(30, 2, 5), "edge_index": edges, "rel": edges[0] % 3}.items()
    }
    pair = from_pyg(Data(**sides, train_y=links[:, :20], test_y=links[:, 20:]))
    split = pair.split(fold=1)
    assert (sorted(split.seeds[0].tolist()), split.test.tolist()) == (list(range(20)), links[:, 20:].tolist())
    assert_close(pair.right["entity"].names, torch.nn.functional.normalize(sides["x2"].sum(1)))


def test_a_hand_built_graph_is_completed_on_a_copy(pair):
    graph = HeteroData()
    graph[TRIPLES].edge_index = torch.tensor([[0, 1], [1, 2]])
    built = KGPair(graph, pair.right, NO_LINKS)
    assert (built.counts()["left"]["entities"], facts(built.left)) == (3, {(0, 0, 1), (1, 0, 2)})
    assert built.right is pair.right
    assert "edge_type" not in graph[TRIPLES]


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize(
    "transform", [T.ToUndirected(), T.AddSelfLoops(), T.RemoveDuplicatedEdges("edge_type"), T.ToSparseTensor()]
)
def test_a_transform_that_broke_a_graph_is_named(transform):
    graph = build_graph([("a", r, "b") for r in "rst"], [("a", "key", "1")])
    with pytest.raises(InputError, match=f"the right graph: .*{type(transform).__name__}"):
        KGPair(graph, transform(copy.deepcopy(graph)), NO_LINKS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((library(), library(), NO_LINKS), "several node types"),
        ((library(), library(), {"person": NO_LINKS}), "no node type 'person'"),
        ((library(), library(), {"author": torch.tensor([[2], [0]])}), "nodes of 'author', a link names left row 2"),
        ((Data(edge_index=NO_LINKS),), "give two graphs"),
        ((library(), "right.csv"), "must be a HeteroData or a Data, got str"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        from_pyg(*arguments)
