"""Harbor's results: a job's `result.json`, or a ZIP archive of the folders of one job or more.

What Harbor calls a trial is an attempt here. A job's own file only lists their names by reward.
The file of each attempt, which an archive has, adds its whole task name, its tokens and its time.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import BeforeValidator, StrictBool

from reviews.tool_reviews.imports.archive import Archive
from reviews.tool_reviews.imports.base import File, Foreign, ImportFormat
from reviews.tool_reviews.imports.trials.reading import TrialReading, shortfall, version_of
from reviews.tool_reviews.imports.trials.sides import Attempt, Side
from scoring.formats import InputError
from scoring.formats.schema import Number, invalid
from scoring.scorecard.fields import Count

_CRASH = "NonZeroAgentExitCodeError"
# After these the agent's work is judged as it stands. Any other error is the harness's.
_THE_AGENTS_OWN = {
    "AgentSafetyRefusalError", "AgentTimeoutError", "ContentPolicyViolationError",
    "ContextLengthExceededError", "ContextWindowExceededError", _CRASH,
    "OutputLengthExceededError", "OutputTokenExceededError",
}  # fmt: skip


def _from_key(key: str) -> Decimal:
    try:
        return Decimal(key)
    except ArithmeticError:
        raise invalid("should be a number") from None


class Tally(Foreign):
    reward_stats: dict[str, dict[Annotated[Number, BeforeValidator(_from_key)], list[str]]] = {}
    exception_stats: dict[str, list[str]] = {}


class Stats(Foreign):
    evals: dict[str, Tally]


class Agent(Foreign):
    model_name: str = ""
    import_path: str = ""
    skills: tuple[Any, ...] = ()
    mcp_servers: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = {}


class Config(Foreign):
    agent: Agent = Agent()


class AgentInfo(Foreign):
    name: str


class Usage(Foreign):
    n_input_tokens: Count | None = None
    n_output_tokens: Count | None = None


class Verdict(Foreign):
    rewards: dict[str, Number] = {}


class Error(Foreign):
    exception_type: str


class Timing(Foreign):
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def seconds(self) -> Decimal | None:
        start, end = self.started_at, self.finished_at
        if not (start and end) or bool(start.tzinfo) != bool(end.tzinfo) or end < start:
            return None
        return Decimal(str((end - start).total_seconds()))


class Step(Foreign):
    exception_info: Error | None = None


class Trial(Step):
    task_name: str
    task_checksum: str = ""
    source: str = ""
    config: Config = Config()
    agent_info: AgentInfo
    agent_result: Usage = Usage()
    verifier_result: Verdict = Verdict()
    agent_execution: Timing = Timing()
    step_results: tuple[Step, ...] = ()
    reward_valid: StrictBool = True

    @property
    def errors(self) -> set[str]:
        errors = (step.exception_info for step in (self, *self.step_results))
        return {error.exception_type for error in errors if error}

    def attempt(self, reward: str, *, reports_tokens: bool) -> Attempt:
        is_sound = self.reward_valid and self.errors <= _THE_AGENTS_OWN
        read, written = self.agent_result.n_input_tokens, self.agent_result.n_output_tokens
        score = self.verifier_result.rewards.get(reward)
        # Older versions record no error if the service refuses the agent, and give it a 0.
        never_ran = reports_tokens and not (self.errors or written or score)
        return Attempt(
            task=self.task_name,
            version=self.task_checksum,
            score=score if is_sound and not never_ran else None,
            tokens=None if read is None or written is None else read + written,
            seconds=self.agent_execution.seconds,
        )


class Job(Foreign):
    n_total_trials: Count
    stats: Stats
    trial_results: tuple[Trial, ...] = ()


def _read(file: File) -> TrialReading | None:
    if file.archive:
        return _from_archive(file.archive)
    if _is_a_trial(file.json):
        raise InputError(
            f"{file.name}: this is one of Harbor’s attempts. Give the job’s own result.json, "
            "from the folder above, or a ZIP archive of that folder"
        )
    if not _is_a_job(file.json):
        return None
    job = Job.read(file.json, name=file.name)
    if job.trial_results:
        return _from_trials({"": list(job.trial_results)}, job.n_total_trials, file.name)
    return _from_tallies(job, file.name)


def _is_a_job(data: Any) -> bool:
    return isinstance(data, dict) and {"n_total_trials", "stats"} <= data.keys()


def _is_a_trial(data: Any) -> bool:
    return isinstance(data, dict) and {"trial_name", "task_name", "agent_info"} <= data.keys()


def _from_archive(archive: Archive) -> TrialReading | None:
    jobs = defaultdict(list)
    declared = 0
    attempts: set[PurePosixPath] = set()
    places = {path: PurePosixPath(path.replace("\\", "/")) for path in archive.paths}
    for path, place in sorted(places.items(), key=lambda pair: len(pair[1].parts)):
        # Deeper in an attempt's folder, a file of this name is the agent's own work.
        if place.name != "result.json" or attempts.intersection(place.parents):
            continue
        data = archive.json(path)
        name = f"{archive.name}: {path}"
        if _is_a_trial(data):
            attempts.add(place.parent)
            jobs["/".join(place.parts[:-2])].append(Trial.read(data, name=name))
        elif _is_a_job(data):
            declared += Job.read(data, name=name).n_total_trials
    if declared and not jobs:
        raise InputError(f"{archive.name}: it lacks the folders of the job’s attempts")
    return _from_trials(jobs, declared, archive.name) if jobs else None


def _from_trials(jobs: dict[str, list[Trial]], declared: int, name: str) -> TrialReading:
    groups = defaultdict(list)
    for folder, trials in jobs.items():
        for trial in trials:
            # One job can run the same agent twice, with its skills and without them.
            setting = version_of(trial.agent_info.name, trial.config.agent.data(), trial.source)
            groups[folder, setting].append(trial)
    every = [trial for trials in groups.values() for trial in trials]
    reporting = {trial.agent_info.name for trial in every if trial.agent_result.n_output_tokens}
    rewards = dict.fromkeys(key for trial in every for key in trial.verifier_result.rewards)
    sides = (
        Side(
            name=_side_name(folder, trials[0], reward),
            agent=trials[0].agent_info.name,
            model=trials[0].config.agent.model_name,
            scorer=reward,
            attempts=tuple(
                trial.attempt(reward, reports_tokens=trial.agent_info.name in reporting)
                for trial in trials
            ),
            model_judged=None,
        )
        for (folder, _), trials in groups.items()
        for reward in rewards
    )
    crashes = sum(_CRASH in trial.errors for trial in every)
    warnings = [*shortfall(declared=declared, held=len(every)), *_about_crashes(crashes)]
    return TrialReading.of(sides, warnings, format="harbor", harness="Harbor", name=name)


def _side_name(folder: str, trial: Trial, reward: str) -> str:
    agent = trial.config.agent
    name = trial.agent_info.name
    if agent.skills or agent.mcp_servers:
        name += " with skills" if agent.skills else " with an MCP server"
    return _named(folder, name, agent.model_name, trial.source, reward=reward)


def _named(*parts: str, reward: str) -> str:
    return ", ".join(filter(None, [*parts, "" if reward == "reward" else f"scored by {reward}"]))


def _from_tallies(job: Job, name: str) -> TrialReading:
    tallies = job.stats.evals
    listed = {key: _listed(tally) for key, tally in tallies.items()}
    sides = (
        _tallied(key, tally, listed[key], reward)
        for key, tally in tallies.items()
        for reward in tally.reward_stats
    )
    names = [each for attempts in listed.values() for each in attempts]
    crashes = sum(len(tally.exception_stats.get(_CRASH, ())) for tally in tallies.values())
    warnings = [*shortfall(declared=job.n_total_trials, held=len(names)), *_about_crashes(crashes)]
    warnings.append(
        "A job’s own file can hide an agent that never ran, and merge tasks whose long names "
        "start alike. A ZIP archive of the job’s folder is safer."
    )
    return TrialReading.of(sides, warnings, format="harbor", harness="Harbor", name=name)


def _listed(tally: Tally) -> list[str]:
    """The names of all of its attempts."""
    lists = [names for by_value in tally.reward_stats.values() for names in by_value.values()]
    return sorted({name for names in [*lists, *tally.exception_stats.values()] for name in names})


def _tallied(key: str, tally: Tally, listed: list[str], reward: str) -> Side:
    scores = {name: value for value, names in tally.reward_stats[reward].items() for name in names}
    for error, names in tally.exception_stats.items():
        if error not in _THE_AGENTS_OWN:
            for name in names:
                scores.pop(name, None)
    # The key is AGENT__MODEL__DATASET, or AGENT__DATASET.
    agent, _, rest = key.partition("__")
    model, _, dataset = rest.rpartition("__")
    return Side(
        name=_named(agent, model, "" if dataset == "adhoc" else dataset, reward=reward),
        agent=agent,
        model=model,
        scorer=reward,
        attempts=tuple(Attempt(task=_task_of(name), score=scores.get(name)) for name in listed),
        model_judged=None,
    )


def _task_of(attempt: str) -> str:
    """An attempt's name is its task's, cut at 32 characters, and then a random part."""
    return attempt.rpartition("__")[0] or attempt


def _about_crashes(crashes: int) -> Iterator[str]:
    if crashes:
        yield (
            f"Attempts in which the agent exited with an error: {crashes}. Any reward of theirs "
            "counts, as it does in Harbor, so check that the model’s service was not the cause."
        )


FORMAT = ImportFormat("harbor", "Harbor’s results", _read, tab="ab", archived=True)
