"""Scoring a person's answers into a finished run, with the matcher as it was fitted."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from geea_pyg.data import Answers, Split, Task
from geea_pyg.matching import Prediction
from geea_pyg.pipeline import record as describe
from geea_pyg.pipeline.result import Alignment
from geea_pyg.pipeline.state import QUESTIONS, pack_prediction
from geea_pyg.run import Reasons, Record, Run
from geea_pyg.run.record import Audit
from geea_pyg.run.stored import Pairs
from geea_pyg.run.weights import Weights

_FROM_BEFORE = "The estimated precision and recall are those from before the answers of geea review."


class Rescoring:
    """What ``geea review`` asks of a run's matcher. Nothing is fitted anew.

    Args:
        folder: a run folder.
    """

    def __init__(self, folder: Path) -> None:
        self._first = self._latest = Alignment.load(folder)
        self._prediction: Prediction | None = None
        stale = "explained", "reasons/", "weights/"
        self._inputs = {name: x for name, x in self._first.data.state.items() if not name.startswith(stale)}

    def rescore(self, yes: Pairs, no: Pairs, more_questions: int = 0) -> tuple[Run, Audit | None]:
        """The run with these answers instead of its own, and its audit from the first answer on.

        Args:
            yes, no: entity rows.
            more_questions: how many to choose beyond the usual number, for those that a person has passed over.
        """
        first = self._first
        answers = Answers(*(torch.from_numpy(np.stack([x.left, x.right])) for x in (yes, no)))
        task = replace(first.task, confirmed=answers.yes, different=answers.no)
        prediction = self._prediction = first.matcher.predict(task, keep_evidence=True)
        state = self._inputs | {"answers/yes": answers.yes, "answers/no": answers.no}
        state |= pack_prediction(first.matcher, task, prediction, QUESTIONS + more_questions)
        pair = replace(first.pair, answers=answers)
        self._latest = Alignment(pair, task, first.matcher, self._record(task, prediction), state)
        return self._latest.data, describe.audit(task, prediction, least=1)

    def explain(self, pairs: Pairs) -> tuple[Mapping[str, Reasons], Weights]:
        """The reasons and the weights of any pairs.

        Args:
            pairs: entity rows.
        """
        return self._latest.data.reasons(pairs), self._latest.weigh(pairs)

    def save(self, folder: Path) -> None:
        """Write the run of the last :meth:`rescore`.

        Args:
            folder: a new or empty one.
        """
        latest, record = self._latest, self._latest.run
        if self._prediction is not None:
            # These are too slow to keep up with each answer.
            none = latest.task.same[:, :0]
            curves = describe.describe_curves(latest.matcher, latest.task, self._prediction, Split(none, none, none))
            record["curves"] |= curves
            record["baseline"] = record["baseline"] and describe.equal_names(latest.task, self._prediction.links)
        state = {name: x for name, x in latest.data.state.items() if name != "relations"}
        Alignment(latest.pair, latest.task, latest.matcher, record, state).save(folder)

    def _record(self, task: Task, prediction: Prediction) -> Record:
        matcher, record = self._first.matcher, copy.deepcopy(self._first.run)
        # Where no precision is claimed, the first message says why.
        others = record["messages"][record["estimates"]["precision"] is None :]
        if matcher.calibration is not None:
            # The other estimates rest on the trial of the held-out seeds, which is not saved.
            record["estimates"]["audit"] = describe.audit(task, prediction)
            if record["estimates"]["precision"] and _FROM_BEFORE not in record["messages"]:
                record["messages"].append(_FROM_BEFORE)
            if len(prediction.links) and not record["links"]:
                record["messages"] = others
        else:
            record["estimates"], record["messages"] = describe.estimate(matcher, task, prediction)
            record["messages"] += others
        record["settings"]["cardinality"] = matcher.cardinality(task)
        record["links"], record["metrics"] = len(prediction.links), {}
        record["look_alikes"] = describe.describe_look_alikes(prediction)
        return record
