"""A label with its reasons, as text or marked up for a notebook."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {
    "current_smoker": "#d55e00",
    "past_smoker": "#0072b2",
    "smoker": "#cc79a7",
    "non_smoker": "#009e73",
    "unknown": "#8b95a1",
}


@dataclass(frozen=True)
class Sentence:
    """A sentence with a keyword. Its offsets count in the explanation's text."""

    text: str
    start: int
    end: int
    label: str
    rule: str
    cues: tuple[tuple[int, int], ...]
    """The deciding words."""
    findings: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Explanation:
    text: str
    """As it was read, without any RTF or HTML."""
    label: str
    confidence: float | None
    never: bool
    recently_quit: bool
    pack_years: float | None
    pack_years_at_least: bool
    quit_date: str | None
    sentences: tuple[Sentence, ...]

    @classmethod
    def of(cls, text: str, native: str) -> "Explanation":
        document, found = (
            json.loads(native)[part] for part in ("document", "sentences")
        )
        spans = [span for it in found for span in (it["span"], *it["cues"])]
        at = _characters(
            text, {span[side] for span in spans for side in ("start", "end")}
        )

        def sentence(it: dict[str, Any]) -> Sentence:
            start, end = at[it["span"]["start"]], at[it["span"]["end"]]
            cues = tuple((at[cue["start"]], at[cue["end"]]) for cue in it["cues"])
            findings = tuple(finding["meaning"] for finding in it["findings"])
            return Sentence(
                text[start:end], start, end, it["label"], it["rule"], cues, findings
            )

        return cls(
            text=text,
            sentences=tuple(sentence(it) for it in found),
            **{
                name: document.get(name)
                for name in ("label", "confidence", "pack_years", "quit_date")
            },
            **{
                name: document.get(name, False)
                for name in ("never", "recently_quit", "pack_years_at_least")
            },
        )

    def _particulars(self) -> str:
        floor = "at least " if self.pack_years_at_least else ""
        parts = [
            "never smoked" if self.never else "",
            "" if self.pack_years is None else f"{floor}{self.pack_years:g} pack-years",
            f"quit {self.quit_date}" if self.quit_date else "",
            "" if self.confidence is None else f"confidence {self.confidence}",
        ]
        return "".join(f", {part}" for part in parts if part)

    def __repr__(self) -> str:
        reasons = (f"\n  {it.text!r}: {it.label} by {it.rule}" for it in self.sentences)
        return self.label + self._particulars() + "".join(reasons)

    def _marked(self) -> Iterator[str]:
        done = 0

        def up_to(end: int) -> str:
            nonlocal done
            start, done = done, max(done, end)
            return escape(self.text[start:done])

        for it in self.sentences:
            colour, reason = COLOURS[it.label], escape(f"{it.label} by {it.rule}")
            yield f'{up_to(it.start)}<span title="{reason}" style="background:{colour}1f">'
            for start, end in it.cues:
                style = f"background:{colour}55;color:inherit;padding:0"
                yield f'{up_to(start)}<mark style="{style}">{up_to(end)}</mark>'
            yield f"{up_to(it.end)}</span>"
        yield up_to(len(self.text))

    def _repr_html_(self) -> str:
        # The classes keep a notebook from typesetting what lies between two dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f'<p><b style="color:{COLOURS[self.label]}">{self.label}</b>{escape(self._particulars())}</p>'
            f'<pre style="white-space:pre-wrap;font:inherit">{"".join(self._marked())}</pre></div>'
        )


def _characters(text: str, byte_offsets: set[int]) -> dict[int, int]:
    encoded, offsets, done, count = text.encode(), {}, 0, 0
    for byte in sorted(byte_offsets):
        count += len(encoded[done:byte].decode())
        offsets[byte], done = count, byte
    return offsets
