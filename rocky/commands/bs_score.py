"""The `bs-score` command. It needs no database and starts without Django."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reviews.evidence.sources import Source, find_sources, read_limited
from reviews.evidence.tree import FolderTree
from rocky.commands import bs_score_skill
from rocky.commands.bs_score_output import RENDERERS, SourceFile, as_json, printable
from rocky.commands.console import run_command
from scoring.findings.payload import json_schema, parse_findings_file
from scoring.findings.report import Gate
from scoring.findings.score import score_findings
from scoring.formats import InputError

EXIT_CODES = {"pass": 0, "fail": 1, "not_valid": 3}

EPILOG = """\
exit codes:
  0  scored
  1  the score is above --fail-over, or --require-depth is unmet
  2  the input is unusable
  3  there were findings, and every one was rejected

To have a model suggest findings, see `bs-score find --help`.
To teach an agent to write them, see `bs-score install-skill --help`."""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["find"]:
        args = _find_parser().parse_args(words[1:])
    elif words[:1] == ["install-skill"]:
        args = _skill_parser().parse_args(words[1:])
    else:
        args = _score_parser().parse_args(words)
    return run_command("bs-score", lambda: _run(args))


def _score_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bs-score",
        description="Check the quotes in a findings file, and score the findings that hold.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"bs-score {version('rocky')}")
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("file", nargs="?", type=Path, metavar="FILE", help="the findings, as JSON")
    subject.add_argument("--schema", action="store_true", help="print the JSON Schema of FILE")
    _add_scoring_arguments(parser)
    parser.set_defaults(run=_score_file)
    return parser


def _find_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bs-score find",
        description="Send the claims in a tree's prose to a model, and print those that it doubts.",
    )
    parser.add_argument(
        "--jev", action="store_true", required=True, help="ask Jev; needs TYPESAFE_API_KEY"
    )
    parser.add_argument("--target-kind", required=True, metavar="{repo,docs}")
    parser.add_argument(
        "--score", action="store_true", help="print the report; -o still gets the findings"
    )
    _add_scoring_arguments(parser)
    parser.set_defaults(run=_find)
    return parser


def _skill_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bs-score install-skill",
        description="Write the skill, with its schema, weights and example, as DIR/bs-score.",
    )
    where = "an agent's skills folder, such as .claude/skills"
    parser.add_argument("dir", type=Path, metavar="DIR", help=where)
    parser.add_argument("--force", action="store_true", help="replace its files where they differ")
    parser.set_defaults(run=_install_skill)
    return parser


def _add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    root = "the folder that was audited (default: the current one)"
    add("--repo-root", type=Path, default=Path(), metavar="DIR", help=root)
    sources = (
        "more texts to quote: a folder, a text file, a JSON manifest or JSON Lines; repeatable"
    )
    add("--sources", type=Path, action="append", default=[], metavar="X", help=sources)
    add("--strict-lines", action="store_true", help="reject a quote far from its stated lines")
    add("--require-depth", action="store_true", help="fail unless the audit shows it read code")
    add("--fail-over", type=int, metavar="N", help="fail if the score is above N")
    add("--format", choices=RENDERERS, default="json", help="of the report (default: json)")
    add("-o", "--output", type=Path, metavar="FILE", help="write here, not to standard output")


def _run(args: argparse.Namespace) -> int:
    try:
        code: int = args.run(args)
    except InputError as error:
        # A message may repeat what a file or a server said.
        raise InputError(printable(str(error))) from None
    return code


def _score_file(args: argparse.Namespace) -> int:
    if args.schema:
        _write(as_json(json_schema()), args.output)
        return 0
    if args.output and args.output.exists() and args.output.samefile(args.file):
        raise InputError(f"{args.output}: the report would replace the findings")
    tree = _tree(args.repo_root)
    data = parse_findings_file(read_limited(args.file), name=str(args.file))
    return _score(data, str(args.file), tree, args, output=args.output)


def _install_skill(args: argparse.Namespace) -> int:
    print(f"The skill is in {bs_score_skill.install(args.dir, force=args.force)}.")
    return 0


def _find(args: argparse.Namespace) -> int:
    try:
        from reviews.evidence import jev
    except ModuleNotFoundError as error:
        raise InputError(f"--jev needs the extra `rocky[jev]`: {error}") from None
    tree = _tree(args.repo_root)
    with jev.connect() as client:
        data = jev.discover(tree, args.target_kind, client)
    if args.output or not args.score:
        _write(as_json(data), args.output)
    return _score(data, "Jev's findings", tree, args, output=None) if args.score else 0


def _score(
    data: Any, name: str, tree: FolderTree, args: argparse.Namespace, *, output: Path | None
) -> int:
    # The findings and an earlier report of them repeat every quote, but are not the artifact.
    ours = [path.resolve() for path in (vars(args).get("file"), args.output) if path]
    sources = find_sources(args.sources)
    report = score_findings(
        data,
        tree,
        {id_: source.text for id_, source in sources.items()},
        name=name,
        strict_lines=args.strict_lines,
        gate=Gate(args.fail_over, args.require_depth),
        exclude={p.relative_to(tree.root).as_posix() for p in ours if p.is_relative_to(tree.root)},
    )
    files = {id_: _file_of(source, tree.root) for id_, source in sources.items()}
    _write(RENDERERS[args.format](report, files), output)
    return EXIT_CODES[report.verdict]


def _file_of(source: Source, root: Path) -> SourceFile:
    """Name a source's file for SARIF. Outside the root, its folders are private and left off."""
    file = source.file.resolve()
    path = file.relative_to(root).as_posix() if file.is_relative_to(root) else source.file.name
    return SourceFile(path, source.is_whole)


def _tree(root: Path) -> FolderTree:
    if not root.is_dir():
        raise InputError(f"--repo-root: {root} is not a folder")
    return FolderTree(root)


def _write(text: str, output: Path | None) -> None:
    if output is None:
        print(text)
    elif output.is_symlink() or (output.exists() and not output.is_file()):
        # Such as /dev/stdout, which a rename would replace.
        output.write_bytes(f"{text}\n".encode())
    else:
        draft = output.with_name(f".{output.name}.{os.getpid()}")
        try:
            draft.write_bytes(f"{text}\n".encode())
            draft.replace(output)
        except OSError as error:
            raise InputError(f"{output}: {error.strerror}") from None
        finally:
            draft.unlink(missing_ok=True)
