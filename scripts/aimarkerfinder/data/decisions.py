"""The record of every inference about a study, and the questions that only the user can answer."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from aimarkerfinder.exceptions import InputError

# Decisions on these topics change the result, so the report's first page states them.
KEY_TOPICS = ("study", "outcome", "subjects", "batches", "run order", "feature filter")


@dataclass(frozen=True)
class Decision:
    """One inference about a study.

    Attributes
    ----------
    topic
        What was decided, in lower case, such as `layout`, `event` or `batches`.
    value
        The reading that was taken, such as a heading.
    evidence
        Why it was taken, as a clause without a final period; may be empty.
    setting
        The name of the option that overrides it; empty if there is none.
    is_certain
        False if the evidence was doubtful, and the data were kept as they are.
    """

    topic: str
    value: str
    evidence: str = ""
    setting: str = ""
    is_certain: bool = True

    def __str__(self) -> str:
        """Return the decision as one line, which may contain option placeholders."""
        return f"{self.topic.capitalize()}: {self.value}" + (f" ({self.evidence})" if self.evidence else "")


@dataclass(frozen=True)
class Question:
    """A doubt that changes the result. `text` asks it, and gives both answers as values of the option `setting`."""

    topic: str
    text: str
    setting: str


class OpenQuestionsError(InputError):
    """The study can't be analyzed until the user answers `questions`."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = list(questions)
        texts = [question.text for question in questions]
        if len(texts) > 1:
            texts = [f"{len(texts)} questions are open.", *(f"{index}. {text}" for index, text in enumerate(texts, 1))]
        super().__init__("\n".join(texts))

    def __reduce__(self) -> tuple[type, tuple[list[Question]]]:
        """Pickle the questions, so that the error can leave a worker process."""
        return type(self), (self.questions,)


@dataclass
class DecisionLog:
    """What was inferred while a study was read.

    Attributes
    ----------
    decisions
        In the order in which they were taken.
    cautions
        Sentences about properties of the study that limit its conclusions.
    left_out
        The names of the samples, features and columns that were left out, by reason.
    sample_reasons
        The reasons in `left_out` that concern samples.
    questions
        Open questions. Reading continues with a provisional answer, so that one stop asks all of them.
    """

    decisions: list[Decision] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    sample_reasons: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list, init=False)

    @property
    def key_decisions(self) -> list[Decision]:
        """The certain decisions on `KEY_TOPICS`."""
        return [decision for decision in self.decisions if decision.is_certain and decision.topic in KEY_TOPICS]

    @property
    def left_out_samples(self) -> dict[str, list[str]]:
        """The names of the samples that were left out, by reason."""
        return {reason: names for reason, names in self.left_out.items() if reason in self.sample_reasons}

    def decide(self, topic: str, value: str, evidence: str = "", setting: str = "", is_certain: bool = True) -> None:
        """Record a `Decision`, unless an equal one is recorded."""
        if (decision := Decision(topic, value, evidence, setting, is_certain)) not in self.decisions:
            self.decisions.append(decision)

    def ask(self, topic: str, text: str, setting: str) -> None:
        """Record a `Question`, unless an equal one is recorded."""
        if (question := Question(topic, text, setting)) not in self.questions:
            self.questions.append(question)

    def ask_now(self, topic: str, text: str, setting: str) -> NoReturn:
        """Record a `Question` on whose answer all further ones depend, and raise those that are open."""
        self.ask(topic, text, setting)
        raise OpenQuestionsError(self.questions)

    def leave_out(self, reason: str, names: Iterable[str]) -> None:
        """Record that `names` were left out for `reason`."""
        for name in names:
            self.left_out.setdefault(reason, []).append(name)

    def leave_out_samples(self, reason: str, names: Iterable[str]) -> None:
        """Record that the samples `names` were left out. `reason` is a plural noun phrase: samples without a class."""
        self.leave_out(reason, names)
        if reason in self.left_out and reason not in self.sample_reasons:
            self.sample_reasons.append(reason)

    def merge(self, other: "DecisionLog", prefix: str) -> None:
        """Add what was inferred about one of several files. Without a `prefix`, one question per topic suffices."""
        for decision in other.decisions:
            self.decide(
                decision.topic, prefix + decision.value, decision.evidence, decision.setting, decision.is_certain
            )
        for question in other.questions:
            if prefix or all(known.topic != question.topic for known in self.questions):
                self.ask(question.topic, prefix + question.text, question.setting)
        for reason, names in other.left_out.items():
            self.leave_out(reason, itertools.filterfalse(set(self.left_out.get(reason, ())).__contains__, names))

    def get_decisions(self, topic: str) -> list[Decision]:
        """Return the decisions on `topic`."""
        return [decision for decision in self.decisions if decision.topic == topic]

    def require_answers(self) -> None:
        """Raise `OpenQuestionsError` if a question is open."""
        if self.questions:
            raise OpenQuestionsError(self.questions)
