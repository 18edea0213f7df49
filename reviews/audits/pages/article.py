"""A frozen audit, arranged for its templates. Nothing here judges anything again."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

from django.utils.html import escape
from django.utils.safestring import mark_safe

from reviews.audits.content import AuditRevision
from reviews.audits.pages import wording as words
from reviews.evidence.snapshots import permalink
from reviews.evidence.terminal import without_codes
from reviews.execution.reasons import AUDIT_REASONS
from reviews.models import Audit, AuditListing, Publication
from reviews.publishing.errors import Refused
from reviews.publishing.pages.article import Article
from scoring.dx.standard import standard

Data = Mapping[str, Any]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class AuditArticle(Article):
    kind = "audit"
    feature = "audits"
    listing = AuditListing
    frozen: AuditRevision

    def __init__(self, frozen: AuditRevision) -> None:
        if "result" not in frozen:
            raise Refused("There is nothing to preview until the plan has been run.")
        super().__init__(frozen)
        self.result: Data = frozen["result"]
        self.rules = standard(frozen["methods"]["dx"])
        self.audited_at = datetime.fromisoformat(frozen["audited_at"])

        self.verdict: str = self.result["verdict"]
        self.tone = words.TONES[self.verdict]
        self.meaning = words.VERDICTS[self.verdict]
        self.has_number = self.result["score"] is not None
        self.evidence = words.EVIDENCE.get(self.result["evidence"], "")
        self.stability = words.STABILITY[frozen["stability"]["status"]]

    @property
    def headline(self) -> str:
        return f"Audit of {self.title}: {self.verdict}"

    @property
    def lead(self) -> str:
        return f"{self.verdict}. {self.meaning} {self.standing}"

    @property
    def standing(self) -> str:
        if self.has_number:
            return f"It scores {self.result['score']}, {self.result['band']}."
        return f"It has no number: {self.why_no_number.rstrip('.')}."

    def texts_by_heading(self) -> dict[str, str]:
        findings = (row["title"] + ("" if row["open"] else " (closed)") for row in self.findings)
        return {
            "Verdict": self.lead,
            "Commit": self.frozen["commit"][:12],
            **{gate["title"]: gate["state"].replace("_", " ") for gate in self.gates},
            **{
                area["title"]: f"{area['score']} {area.get('why', '')}"
                for area in self.areas
                if area["score"] is not None
            },
            "Findings": "\n".join(findings),
        }

    def summary(self) -> dict[str, Any]:
        place = self.frozen.get("place")
        return {
            "slug": self.slug,
            "title": self.title,
            "repository": self.frozen["repository"],
            "commit": self.frozen["commit"],
            "ref": place["ref"] if place and place["ref"] else None,
            "url": self.url,
            **{key: self.result[key] for key in ("verdict", "score", "band", "evidence", "gates")},
            "why_no_number": self.why_no_number or None,
            "audited_at": self.frozen["audited_at"],
        }

    def fill_listing(self, row: AuditListing, live: Publication, whole: str) -> None:
        row.repository = self.frozen["repository"]
        row.audit_json = whole
        row.why_no_number = "" if live.is_retraction else self.why_no_number
        if place := self.frozen.get("place"):
            # A commit's date is its author's word, and could lie in the future.
            dated = min(place["committed_at"], self.audited_at.timestamp())
            row.as_of = datetime.fromtimestamp(dated, UTC)
            row.on_default_branch = place["on_default_branch"]
        else:  # The first engine recorded no place.
            row.as_of = self.audited_at
            row.on_default_branch = Audit.objects.filter(pk=live.document_id, ref="").exists()

    @property
    def ref(self) -> str:
        """The tag or branch that was asked for, in words."""
        place = self.frozen.get("place")
        kind, _, name = (place["ref"] if place else "").removeprefix("refs/").partition("/")
        return words.REFS[kind].format(name.removesuffix("/head")) if kind in words.REFS else ""

    @property
    def why_no_number(self) -> str:
        if self.has_number:
            return ""
        unverified = (gate for gate in self.gates if gate["state"] == "unverified")
        reasons = (gate["reason"] for gate in unverified if self.verdict == "UNVERIFIED")
        return str(next(reasons, words.TOO_LITTLE_APPLIES))

    @property
    def band_notes(self) -> list[str]:
        """Why the band is not the highest. The result's other notes only repeat the gates."""
        titles = {key: gate.title for key, gate in self.rules.gates.items()}
        titles |= {key: area.title for key, area in self.rules.areas.items()}

        def in_words(keys: re.Match[str]) -> str:
            return f"({'; '.join(titles.get(key, key) for key in keys[1].split(', '))})"

        notes = (note for note in self.result["notes"] if note.startswith("Not a world-class"))
        return [re.sub(r"\((.+)\)", in_words, note) for note in notes]

    @property
    def gates(self) -> list[Data]:
        return [self._gate(key) for key in self.rules.gates]

    @property
    def unchecked_gates(self) -> list[str]:
        return [gate["title"] for gate in self.gates if gate["state"] == "not_checked"]

    @property
    def areas(self) -> list[Data]:
        return [self._area(key) for key in self.rules.areas]

    @property
    def findings(self) -> list[Data]:
        rows = sorted(self.result["findings"], key=lambda row: (not row["open"], row["severity"]))
        return [_with_code(row) for row in rows]

    @property
    def steps(self) -> list[Data]:
        return timeline(self.frozen["plan"], self.frozen["steps"], source=self.frozen)

    def _gate(self, key: str) -> Data:
        seen = self.frozen["record"]["gates"].get(key, {})
        return {
            **seen,
            **self.rules.gates[key].model_dump(),
            "key": key,
            "state": self.result["gates"][key],
            "evidence": words.EVIDENCE.get(seen.get("evidence"), ""),
            "reason": AUDIT_REASONS.get(seen.get("reason"), ""),
        }

    def _area(self, key: str) -> Data:
        recorded = self.frozen["record"]["areas"][key]
        judged = self.result["areas"][key]
        checks = [check for check in self.frozen["checks"] if check["area"] == key]
        tally = Counter(check["status"] for check in checks)
        counts = [f"{tally[key]} {word}" for key, word in words.CHECKS.items() if tally[key]]
        return {
            **recorded,
            **judged,
            "key": key,
            "title": self.rules.areas[key].title,
            "evidence": words.EVIDENCE.get(judged["evidence"], ""),
            "capped_from": recorded.get("score") != judged["score"] and recorded["score"],
            "checks": [
                _with_code(check) | {"evidence": words.EVIDENCE[check["evidence"]]}
                for check in checks
            ],
            "tally": ", ".join(counts),
        }


def timeline(plan: Data, results: Sequence[Data], *, source: Data) -> list[Data]:
    """A plan's steps with their results so far. `source` has the `url` and `commit` for links."""
    ends = [step["started"] + step["seconds"] for step in results if "seconds" in step]
    whole = float(max(ends, default=0)) or 1
    rows: list[Data] = []
    waiting: Data = {"status": "waiting"}
    for step, result in zip_longest(plan["steps"], results, fillvalue=waiting):
        if step.get("fallback") and result["status"] in ("skipped", "waiting"):
            continue
        quote = step.get("quote")
        width = max(100 * float(result.get("seconds", 0)) / whole, 0.6)
        left = min(100 * float(result.get("started", 0)) / whole, 100 - width)
        link = quote and permalink(source["url"], source["commit"], quote["path"], quote["line"])
        row = {
            **step,
            **result,
            "phase": words.PHASES[step["phase"]],
            "reason": AUDIT_REASONS.get(result.get("reason", ""), ""),
            "output": _CONTROL.sub("", without_codes(result.get("output", ""))).strip("\n"),
            "link": link,
            "bar": "seconds" in result and {"x": f"{left:.1f}%", "width": f"{width:.1f}%"},
        }
        rows.append(row)
    return rows


def _with_code(row: Data) -> dict[str, Any]:
    """The row with its detail escaped, and what that has in backticks set as code."""
    detail = re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(row["detail"] or ""))
    return {**row, "detail": mark_safe(detail)}
