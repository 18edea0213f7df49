"""The released names of what has moved. They still import, and Rocky's own code uses none.

A package's row covers its modules, and a module's covers its names, unless they have their own.
"""

import sys
from functools import partial
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

_AUDITS, _SHARED, _REVIEWS = "reviews.audits", "reviews.publishing", "reviews.tool_reviews"
_FORMATS = f"{_REVIEWS}.imports"

# Old: new. Names that moved together share a row, and `old>new` is one that was renamed.
RENAMED = {
    "reviews.documents": f"{_REVIEWS}.content",
    "reviews.documents.comparison:Comparison": f"{_SHARED}.content.diff",
    "reviews.documents.diff": f"{_SHARED}.content.diff",
    "reviews.documents.diff:differences": f"{_REVIEWS}.content.comparison",
    "reviews.documents.draft:ChangeKind": f"{_SHARED}.content.frozen",
    "reviews.documents.draft:Reading>Finished": f"{_REVIEWS}.content.draft",
    "reviews.documents.imports": _FORMATS,
    "reviews.documents.imports.dropped": f"{_FORMATS}.registry",
    "reviews.documents.imports.dropped:Dropped>Reading": f"{_FORMATS}.base",
    "reviews.documents.imports.dropped:FindingsFile": f"{_FORMATS}.findings",
    "reviews.documents.imports.dropped:ResultsFile": f"{_FORMATS}.results",
    "reviews.documents.imports.dropped:image_type": f"{_REVIEWS}.verbs.uploads",
    "reviews.documents.imports.measurements": f"{_FORMATS}.series",
    "reviews.documents.imports.measurements:tests_as_check tests_as_packet tests_as_run": f"{_FORMATS}.junit",
    "reviews.documents.imports.measurements:with_results": f"{_FORMATS}.results",
    "reviews.documents.imports.measurements:with_scorecard": f"{_FORMATS}.openssf",
    "reviews.documents.imports.rows:with_claims": f"{_FORMATS}.claims",
    "reviews.documents.imports.rows:with_findings": f"{_FORMATS}.findings",
    "reviews.documents.imports.rows:with_scan": f"{_FORMATS}.sarif.locate",
    "reviews.documents.labels": f"{_REVIEWS}.content.paths",
    "reviews.documents.paths:Change join MAX_PATH_DEPTH": f"{_SHARED}.content.outline",
    "reviews.documents.paths:Content>Json": f"{_REVIEWS}.content.types",
    "reviews.documents.quotes.published:PublishedAudit>PublishedFindings": f"{_REVIEWS}.content.quotes.published",
    "reviews.documents.records:BLOBS blob_name": f"{_SHARED}.blobs",
    "reviews.documents.records:NEVER_PUBLIC": f"{_FORMATS}.registry",
    "reviews.documents.revision:working>arithmetic": f"{_REVIEWS}.content.revision",
    "reviews.evidence.audit": f"{_AUDITS}.engine",
    "reviews.evidence.audit.documents": f"{_AUDITS}.engine.blocks",
    "reviews.evidence.audit.engine": f"{_AUDITS}.engine.auditor",
    "reviews.evidence.audit.quotes": f"{_AUDITS}.engine.plan",
    "reviews.evidence.audit.sources": f"{_AUDITS}.engine.survey",
    "reviews.evidence.github": f"{_AUDITS}.engine.github",
    "reviews.evidence.readers": _FORMATS,
    "reviews.evidence.readers:ClaimsReading": f"{_FORMATS}.claims",
    "reviews.evidence.readers:JUnitReading": f"{_FORMATS}.junit",
    "reviews.evidence.readers:MAX_BYTES Reading check_size read_file": f"{_FORMATS}.registry",
    "reviews.evidence.readers:SarifReading ScanResult locate_results": f"{_FORMATS}.sarif.reader",
    "reviews.evidence.readers:ScorecardReading": f"{_FORMATS}.openssf",
    "reviews.evidence.readers:Series SeriesReading": f"{_FORMATS}.series",
    "reviews.evidence.readers.recognise": f"{_FORMATS}.registry",
    "reviews.evidence.readers.sarif:SarifReading ScanResult locate_results is_sarif read_sarif": f"{_FORMATS}.sarif.reader",
    "reviews.evidence.readers.sarif.log:Run>Scan": f"{_FORMATS}.sarif.log",
    "reviews.evidence.readers.sarif.results:SarifReading": f"{_FORMATS}.sarif.reader",
    "reviews.evidence.sandbox.box:Run>Execution": "reviews.evidence.sandbox.box",
    "reviews.models:Run>AuditRun": "reviews.models",
    "reviews.models.audits:Run>AuditRun": "reviews.models",
    "reviews.workflow": f"{_SHARED}.verbs",
    "reviews.workflow.audits": f"{_AUDITS}.verbs",
    "reviews.workflow.audits.board": f"{_AUDITS}.verbs.repositories",
    "reviews.workflow.audits.calibration": f"{_AUDITS}.verbs.running",
    "reviews.workflow.audits.journeys": f"{_AUDITS}.verbs.planning",
    "reviews.workflow.audits.judging:Judgement": f"{_AUDITS}.content",
    "reviews.workflow.audits.kind": f"{_AUDITS}.kind:AUDITS",
    "reviews.workflow.audits.working": f"{_AUDITS}.verbs.working_copy",
    "reviews.workflow.backups": "reviews.team.verbs.backups",
    "reviews.workflow.backups:Contents back_up restore": "reviews.team.verbs.backups.site",
    "reviews.workflow.backups.verbs": "reviews.team.verbs.backups.site",
    "reviews.workflow.blobs": f"{_SHARED}.blobs",
    "reviews.workflow.errors": f"{_SHARED}.errors",
    "reviews.workflow.handlers": f"{_SHARED}.kinds",
    "reviews.workflow.hosts": f"{_SHARED}.verbs.common",
    "reviews.workflow.kinds": f"{_SHARED}.kinds",
    "reviews.workflow.kinds:note_blockers": f"{_SHARED}.verbs.editing",
    "reviews.workflow.nightly": f"{_SHARED}.verbs.jobs",
    "reviews.workflow.outages": f"{_SHARED}.outages",
    "reviews.workflow.people": "reviews.team.verbs.people",
    "reviews.workflow.publishing": f"{_SHARED}.verbs.publication",
    "reviews.workflow.reviews": f"{_REVIEWS}.verbs",
    "reviews.workflow.reviews.editing:CLEARABLE NOT_TYPED": f"{_REVIEWS}.verbs.changes",
    "reviews.workflow.reviews.editing:free_slug": "reviews.models:Review",
    "reviews.workflow.reviews.findings": f"{_REVIEWS}.verbs.editing",
    "reviews.workflow.reviews.kind": f"{_REVIEWS}.kind:REVIEWS",
    "reviews.workflow.reviews.proposals": f"{_REVIEWS}.verbs.uploads",
    "reviews.workflow.reviews.working": f"{_REVIEWS}.verbs.working_copy",
    "reviews.workflow.reviews.working:WorkingCopy>WorkingReview": f"{_REVIEWS}.verbs.working_copy",
    "reviews.workflow.schema": "reviews.team.verbs.schema",
    "reviews.workflow.weights": f"{_REVIEWS}.verbs.weights",
    "scoring.dx.stability:Reading>RunResult": "scoring.dx.stability",
    "scoring.dx.standard:Evidence>EvidenceLabel": "scoring.dx.standard",
    "scoring.findings.document": "scoring.findings.searchable",
    "scoring.findings.document:Document>Searchable": "scoring.findings.searchable",
    "scoring.findings.weights:Kind>TargetKind": "scoring.findings.weights",
}

_NAMES = {
    (module, name.partition(">")[0]): (new, name.rpartition(">")[2])
    for old, new in RENAMED.items()
    for module, _, names in [old.partition(":")]
    for name in names.split()
}


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(("reviews.", "scoring.")):
            return None
        # A folder that holds only old bytecode is found too, with no origin.
        if (spec := PathFinder.find_spec(name, path)) and spec.origin:
            if any(module == name for module, _ in _NAMES):
                spec.loader = _Loader(name, spec.origin)
            return spec
        return ModuleSpec(name, _Loader(name, ""), is_package=True) if _moved_to(name) else None


class _Loader(SourceFileLoader):
    """A module that answers to its old names. One that has gone has nothing else."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_look_up, self.name, gone=not self.path)
        if self.path:
            super().exec_module(module)


def _moved_to(module: str) -> str | None:
    if module in RENAMED:
        return RENAMED[module]
    package, _, last = module.rpartition(".")
    new = package and _moved_to(package)
    is_package = new and ":" not in new and hasattr(import_module(new), "__path__")
    return f"{new}.{last}" if is_package and find_spec(f"{new}.{last}") else None


def _look_up(module: str, name: str, *, gone: bool) -> Any:
    if (module, name) in _NAMES:
        new_module, new_name = _NAMES[module, name]
        return getattr(resolve_name(new_module), new_name)
    home = resolve_name(_moved_to(module) or "") if gone else sys.modules[module]
    if name == "__all__":
        names = {*dir(home), *(old for each, old in _NAMES if each == module)}
        return [each for each in names if not each.startswith("_")]
    if not gone or name.startswith("__"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    is_module = _moved_to(f"{module}.{name}")
    return import_module(f"{module}.{name}") if is_module else getattr(home, name)


sys.meta_path.insert(0, _Finder())
