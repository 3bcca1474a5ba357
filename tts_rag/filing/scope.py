"""A scope, and how two compare."""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import dataclass, field

# Each family of sibling names, such as the products or the plans, is one more axis.
COUNTRY = "country"


@dataclass(frozen=True, slots=True, order=True)
class Tag:
    axis: str
    key: str
    written: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Scope:
    """On an axis without a tag, it applies to everything."""

    tags: tuple[Tag, ...] = ()

    @classmethod
    def of(cls, tags: Iterable[Tag]) -> Scope:
        return cls(tuple(sorted(dict.fromkeys(tags))))

    def keys(self, axis: str) -> frozenset[str]:
        return frozenset(tag.key for tag in self.tags if tag.axis == axis)

    def differs(self, other: Scope) -> bool:
        """Whether nothing falls under both, so that they cannot contradict each other."""
        return any(self.differs_on(tag.axis, other) for tag in self.tags)

    def differs_on(self, axis: str, other: Scope) -> bool:
        own, theirs = self.keys(axis), other.keys(axis)
        return bool(own and theirs) and not any(_covers(a, b) for a in own for b in theirs)

    def narrowed(self, inner: Scope) -> Scope:
        """A heading overrides its title, and a sentence its heading, axis by axis."""
        if not inner:
            return self
        return Scope.of([*inner.tags, *(tag for tag in self.tags if not inner.keys(tag.axis))])

    def on(self, axes: Container[str]) -> Scope:
        return Scope(tuple(tag for tag in self.tags if tag.axis in axes))

    @property
    def axes(self) -> frozenset[str]:
        return frozenset(tag.axis for tag in self.tags)

    def __or__(self, other: Scope) -> Scope:
        return Scope.of([*self.tags, *other.tags])

    def __bool__(self) -> bool:
        return bool(self.tags)


EVERYWHERE = Scope()


def _covers(one: str, other: str) -> bool:
    """What holds for "Heron" holds for "Heron Mini"."""
    short, full = sorted((one.split(), other.split()), key=len)
    return set(short) <= set(full)
