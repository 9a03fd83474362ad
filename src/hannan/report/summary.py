"""A result on one screen of a terminal."""

from collections.abc import Iterable, Mapping, Sequence

from hannan.text import printable


def screen(*sections: Sequence[str]) -> str:
    """The sections that have lines, with a blank line between them."""
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def definitions(facts: Mapping[str, str], width: int | None = None) -> list[str]:
    """Each term, padded to `width` or else past the longest, and then its text."""
    return [f"{term:<{width or max(map(len, facts)) + 1}} {text}" for term, text in facts.items()]


def as_notes(notes: Iterable[str]) -> list[str]:
    return [f"Note: {note}" for note in notes]
