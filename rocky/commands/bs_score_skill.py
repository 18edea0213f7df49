"""The skill that teaches an agent to write findings, as it is installed."""

from dataclasses import asdict
from pathlib import Path

from rocky.commands.bs_score_output import as_json
from scoring.findings.payload import json_schema
from scoring.findings.weights import packaged_weights
from scoring.formats import InputError

NAME = "bs-score"


def skill_files() -> dict[Path, bytes]:
    """Return the skill's files, with a schema and weights generated from the scorer's own."""
    # A wheel has the skills inside this package, and a checkout has them beside it.
    places = (parent / "skills" / NAME for parent in Path(__file__).parents[1:3])
    if not (folder := next(filter(Path.is_dir, places), None)):
        raise InputError("this copy of Rocky was built without its skills folder")
    written = (path for path in sorted(folder.rglob("*")) if path.is_file())
    made = {"findings.schema.json": json_schema(), "weights.json": asdict(packaged_weights())}
    return {path.relative_to(folder): path.read_bytes() for path in written} | {
        Path(name): f"{as_json(value)}\n".encode() for name, value in made.items()
    }


def install(skills: Path, *, force: bool) -> Path:
    """Write the skill's folder in `skills`. Without `force`, no file that is there is changed."""
    folder = skills / NAME
    files = {folder / name: data for name, data in skill_files().items()}
    for path, data in files.items():
        if not force and path.exists() and path.read_bytes() != data:
            raise InputError(f"{path} differs from this version's; --force replaces it")
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return folder
