"""The cascade that fuses every answer so far, and asks on while that is worth the price."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.cascades import standalone
from rocfold.cascades.gates import Gate
from rocfold.cascades.stages import Stage, Stages
from rocfold.core.aliases import ScoresLike
from rocfold.core.arrays import Floats, Ints
from rocfold.core.systems import Source
from rocfold.policies.base import Exported, LoadPolicy, Publish
from rocfold.policies.sources import source_document
from rocfold.policies.staged import Answers, StagedPolicy, UsersAnswers
from rocfold.policies.system import exported_readers
from rocfold.policies.transformed import TransformedPolicy, load_inputs, load_rule
from rocfold.storage.json_fields import Document, Fields, write_cut
from rocfold.transforms.score_fusion import ScoreFusion


@dataclass(frozen=True, eq=False, repr=False)
class CascadePolicy(StagedPolicy, TransformedPolicy):
    """One rule decides every event, from its probabilities at the stage where it stopped."""

    transform: Stages

    kind = "cascade"

    @property
    def always_asked(self) -> tuple[Source, ...]:
        return self.transform.stages[0].asks

    def run(self, answers: Answers) -> Ints:
        probabilities = self.transform.probabilities(answers, answers.are_new)
        is_answered = ~np.isnan(probabilities[:, 0])
        (output,) = self.then.inputs
        codes = np.full(len(probabilities), -1)
        codes[is_answered] = self.then.decide({output.name: probabilities[is_answered]})
        return codes

    def probabilities(self, systems: ScoresLike | None) -> Floats:
        """Return each event's probability of each class, given the answers that it asked for."""
        answers = UsersAnswers(systems, lenient=False)
        probabilities = self.transform.probabilities(answers, checks=True)
        return np.asarray(probabilities[0] if answers.is_one_event else probabilities)

    def attributes(self, publish: Publish) -> dict[str, object]:
        stages = self.transform.stages
        names = tuple(tuple(source.name for source in stage.asks) for stage in stages)
        return super().attributes(publish) | {"stages": names}

    def parameters(self) -> Document:
        stages = [
            {
                "asks": [source.name for source in stage.asks],
                "fuses": [encoding.source.name for encoding in stage.fusion.encodings],
                "fusion": stage.fusion.parameters(),
                "gate": None if stage.gate is None else stage.gate.document(),
            }
            for stage in self.transform.stages
        ]
        return {
            "inputs": [source_document(source) for source in self.sources],
            "stages": stages,
            "bar": write_cut(self.transform.bar),
            "then": self.then.document(),
        }

    @classmethod
    def load(cls, fields: Fields, load_child: LoadPolicy) -> Self:
        sources = load_inputs(fields)
        then = load_rule(fields, "then", load_child)
        (output,) = then.inputs
        entries = list(map(Fields, fields.get("stages", list)))
        stages = []
        asked: list[Source] = []
        for entry in entries:
            asks = _sources_named(entry, "asks", sources)
            asked += asks
            fuses = _sources_named(entry, "fuses", tuple(asked))
            gate = None
            if entry is not entries[-1]:
                gate = Gate.load(entry.part("gate"), len(output.classes), len(then.decisions))
            stages.append(
                Stage(asks, ScoreFusion.from_fields(entry.part("fusion"), fuses, output), gate)
            )
        if len(stages) < 2 or tuple(asked) != sources:
            raise fields.wrong("stages", "two or more, which ask the inputs once each and in order")
        return cls(then.decisions, sources, Stages(tuple(stages), fields.cut("bar")), then)

    def exported(self) -> list[Exported]:
        return [
            Exported("DECIDERS", self.kind, standalone.decide_cascade),
            Exported("PROBABILITIES", self.kind, standalone.cascade_probabilities),
            *(reader for source in self.sources for reader in exported_readers(source)),
        ]


def _sources_named(entry: Fields, key: str, sources: tuple[Source, ...]) -> tuple[Source, ...]:
    by_name = {source.name: source for source in sources}
    names = entry.get(key, list)
    if not names or not all(isinstance(name, str) and name in by_name for name in names):
        raise entry.wrong(key, f"made of {list(by_name)}")
    return tuple(by_name[name] for name in names)
