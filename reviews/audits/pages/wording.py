"""The words that pages use for an audit's codes."""

EVIDENCE = {
    "observed": "Observed",
    "ci_observed": "CI-observed",
    "reviewed": "Reviewed",
    "estimated": "Estimated",
}

EVIDENCE_MEANS = {
    "observed": "We ran it in the sandbox, from a clean checkout.",
    "ci_observed": "A passing CI run on the audited commit covers it.",
    "reviewed": "The code and its files were read.",
    "estimated": "It rests on prose, or on too little that we could see.",
}

PHASES = {"install": "Install", "first_value": "First result", "build": "Build", "test": "Test"}

VERDICTS = {
    "FAIL": "A gate fired: we followed the repository’s own words and saw a failure.",
    "UNVERIFIED": "We could not observe enough to judge. That is no mark against the repository.",
    "PASS WITH DEBT": "It installs, gives a first result and builds. Some findings are open.",
    "PASS": "It installs, gives a first result and builds. No debt is open.",
}

# Each verdict in the terms of the `stamp` tag, which gives it a colour and a mark.
TONES = {"FAIL": "fail", "UNVERIFIED": "unknown", "PASS WITH DEBT": "mixed", "PASS": "pass"}

REASONS = {
    "no_sandbox": "no sandbox was available",
    "budget": "our time budget ran out",
    "timeout": "a step ran past our time limit",
    "memory_limit": "a step reached our memory limit",
    "process_limit": "a step reached our limit on processes",
    "disk_limit": "a step reached our disk limit",
    "output_limit": "a step reached our limit on output",
    "sandbox": "a step needs something that our sandbox forbids",
    "missing_tool": "our machine lacks a tool that it needs",
    "blocked_host": "our proxy refused a host that it needs",
    "network": "we could not reach a host that it needs",
    "missing_credential": "it needs a credential that we do not have",
    "needs_input": "it waits for someone to type",
    "no_git_history": "it needs the git history, which our copy lacks",
    "placeholder": "the example has a blank to fill in",
    "guessed": "the command was our guess",
    "no_command_found": "we found no documented command",
    "earlier_failure": "an earlier step failed",
}

CHECKS = {"passed": "passed", "failed": "failed", "not_observed": "not seen"}

TOO_LITTLE_APPLIES = "too few areas apply"

STABILITY = {"stable": "Stable", "drift": "Drift", "not_measured": "Stability not measured"}
