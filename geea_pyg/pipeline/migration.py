"""Run folders of format 1, which hold the graphs and the scores but no matcher."""

import torch

from geea_pyg.data import KGPair, Task
from geea_pyg.matching import Matcher, NeighbourChannel, SeedRoles, ValueChannel
from geea_pyg.matching.questions import Questions, most_doubtful
from geea_pyg.matching.view import views_of
from geea_pyg.pipeline.state import QUESTIONS, State, pack_inputs, pack_questions, unpack_pairs
from geea_pyg.run import Record


def from_format_1(pair: KGPair, task: Task, record: Record, state: State) -> Matcher:
    """Add to ``state`` what format 2 holds. The matcher learns from the links: it explains, but cannot predict."""
    asked = most_doubtful(unpack_pairs(state, "scored"), views_of(task), QUESTIONS).links
    state |= pack_inputs(pair, task.pools) | pack_questions(Questions(asked, ["doubt"] * asked.size(1)))
    settings, links = record["settings"], torch.cat([pair.links, state["accepted/links"]], dim=1)
    matcher = Matcher([NeighbourChannel(), ValueChannel("values", settings["names"], settings["attributes"])])
    matcher.fit_channels(task, SeedRoles(links, *[links[:, :0]] * 3))
    return matcher
