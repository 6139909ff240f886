"""The entries of ``state.safetensors``, from tensors and back."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from geea_pyg.data import Answers, Candidates, KGPair, Task, entity_labels, local_names, pack_graph, unpack_graph
from geea_pyg.matching import Matcher, Prediction
from geea_pyg.matching.questions import Questions, choose_questions
from geea_pyg.ops import random_order, segment_rank
from geea_pyg.run import SIDES, Reasons
from geea_pyg.run.reasons import LOOK_ALIKES
from geea_pyg.run.tables import CANDIDATES_PER_ENTITY

QUESTIONS = 100
State = dict[str, Any]


def pack_inputs(pair: KGPair, pools: tuple[Tensor, Tensor]) -> State:
    """The graphs with their labels, the seeds and the answers. All are on the CPU."""
    state: State = {"seeds": pair.links, "answers/yes": pair.answers.yes, "answers/no": pair.answers.no}
    for side, (name, graph) in enumerate(zip(SIDES, pair.graphs, strict=True)):
        state |= pack_graph(graph, name) | {f"pool/{name}": pools[side].cpu()}
        state |= {f"labels/{name}": entity_labels(graph), f"relation labels/{name}": local_names(graph.relation_ids)}
        state |= {f"dangling/{name}": pair.dangling[side]} if pair.dangling else {}
    return state


def unpack_pair(state: Mapping[str, Any]) -> KGPair:
    left, right = (unpack_graph(state, name) for name in SIDES)
    dangling = (state["dangling/left"], state["dangling/right"]) if "dangling/left" in state else None
    answers = Answers(*(state.get(f"answers/{mark}", state["seeds"][:, :0]) for mark in ("yes", "no")))
    return KGPair(left, right, state["seeds"], dangling=dangling, answers=answers)


def pack_prediction(matcher: Matcher, task: Task, prediction: Prediction, asked: int = QUESTIONS) -> State:
    """The candidates worth keeping with their similarities, the links, the questions, and why pairs are held back."""
    questions = choose_questions(task, prediction, asked)
    scored = _worth_keeping(prediction.candidates, torch.cat([prediction.links.links, questions.links], dim=1))
    state = (
        {"constraint": task.constraint}
        | pack_questions(questions)
        | pack_reasons(LOOK_ALIKES, _why_held_back(prediction))
    )
    state["least probability"] = matcher.config.least_probability
    for name, pairs in (("scored", scored), ("accepted", prediction.links), ("identical", prediction.identical)):
        state |= {f"{name}/links": pairs.links.cpu(), f"{name}/probability": pairs.score.cpu()}
    ordered = scored.sorted()
    for name, channel in matcher.bound(task).items():
        if (similarity := channel.similarity(ordered)) is not None:
            state[f"similarity/{name}"] = ordered.with_score(similarity.detach()).scores_of(scored.links).cpu()
    return state


def pack_questions(questions: Questions) -> State:
    return {"questions/links": questions.links.cpu(), "questions/reasons": questions.reasons}


def pack_reasons(name: str, reasons: Reasons) -> State:
    return {f"reasons/{name}/{table}": data for table, data in reasons.packed().items()}


def unpack_pairs(state: Mapping[str, Any], name: str) -> Candidates:
    left, right = state[f"{name}/links"]
    return Candidates(left, right, state[f"{name}/probability"])


def _worth_keeping(found: Candidates, needed: Tensor) -> Candidates:
    """Each left entity's listed candidates and each right entity's best two, in random order for the ties."""
    found = found[random_order(len(found), found.left.device)]
    left_rank, right_rank = (segment_rank(found.score, entity) for entity in found.links)
    return found[(left_rank < CANDIDATES_PER_ENTITY) | (right_rank < 2) | found.among(needed)]


def _why_held_back(prediction: Prediction) -> Reasons:
    texts = [
        f"possible look-alike: {x.differences}; so do {max(x.pairs, 1):.0f} likely pairs in all, "
        f"and errors would explain {x.expected:.1f}"
        if x.true_share < 0.8
        else None
        for x in prediction.patterns
    ]
    pairs = prediction.conflicting
    return Reasons.of_notes(pairs, [texts[number] for number in pairs.score.tolist()], supports=False)
