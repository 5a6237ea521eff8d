"""Display names of features, and the order of class names."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

MAX_ANNOTATION_LENGTH = 60
MAX_ANNOTATED_ID_LENGTH = 40
ORDINAL_RANKS = {
    word: rank
    for words in (
        "i ii iii iv v vi vii viii ix x",
        "low medium high",
        "low intermediate high",
        "mild moderate severe",
        "early mid late advanced",
    )
    for rank, word in enumerate(words.split(), 1)
}


@dataclass(frozen=True)
class FeatureLabels:
    """`annotations` has a gene, a compound or the last rank of a lineage by feature id; empty text counts as none.

    The id of a feature in one of `layers` starts with the layer's name and a colon, which a label always keeps whole.
    """

    annotations: Mapping[str, str]
    layers: Sequence[str] = ()

    @cached_property
    def _annotation_counts(self) -> Counter[tuple[str, str]]:
        return Counter((self.split_id(name)[0], annotation) for name, annotation in self.annotations.items())

    def split_id(self, feature_id: str) -> tuple[str, str]:
        """Return the layer's prefix, which may be empty, and the rest of `feature_id`."""
        prefixes = (f"{layer}:" for layer in self.layers if feature_id.startswith(f"{layer}:"))
        prefix = max(prefixes, key=len, default="")
        return prefix, feature_id.removeprefix(prefix)

    def get_full_label(self, feature_id: str) -> str:
        """Return the annotation followed by the id; or one alone, if the other is absent or says nothing more."""
        prefix, name = self.split_id(feature_id)
        if not (annotation := self.annotations.get(feature_id)) or annotation == name:
            return feature_id
        # The id is a lineage that ends in a rank such as `g__Dorea`.
        if self._annotation_counts[prefix, annotation] == 1 and name.replace("_", " ").endswith(f"  {annotation}"):
            return prefix + annotation
        return (
            f"{prefix}{shorten_name(annotation, MAX_ANNOTATION_LENGTH)} ({shorten_name(name, MAX_ANNOTATED_ID_LENGTH)})"
        )

    def get_short_label(self, feature_id: str, max_length: int = MAX_ANNOTATION_LENGTH) -> str:
        """Return the annotation alone if it is unique, and else the full label; `max_length` excludes the prefix."""
        prefix, annotation = self.split_id(feature_id)[0], self.annotations.get(feature_id)
        if not annotation or self._annotation_counts[prefix, annotation] > 1:
            annotation = self.get_full_label(feature_id).removeprefix(prefix)
        return prefix + shorten_name(annotation, max_length)


def shorten_name(name: str, max_length: int) -> str:
    """Cut the middle out of a `name` over `max_length`, since long names often differ only at their ends."""
    name = "".join(character for character in name if character.isprintable())
    if len(name) <= max_length:
        return name
    head_length = max_length // 3
    return f"{name[:head_length]}…{name[head_length + 1 - max_length :]}"


def compute_natural_key(name: str) -> list[tuple[float, str]]:
    """Return a sort key under which numbers, Roman numerals and grades such as mild and severe ascend."""
    tokens = re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", name.casefold())
    return [
        (float(token), "") if token[0].isdecimal() else (ORDINAL_RANKS.get(token, float("inf")), token)
        for token in tokens
    ]
