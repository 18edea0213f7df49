"""Why a step can be unverified, and how readers are told."""

from typing import Literal

from reviews.execution.sandbox.logins import NEEDS_A_LOGIN

Reason = Literal[
    "no_sandbox", "budget", "timeout", "memory_limit", "process_limit", "disk_limit",
    "output_limit", "sandbox", "missing_tool", "blocked_host", "network", "missing_credential",
    "needs_input", "no_git_history", "placeholder", "guessed", "no_command_found",
    "earlier_failure", "fragment", "missing_files", "missing_package", "busy", "registry_login",
]  # fmt: skip

REASONS = {
    "no_sandbox": "no sandbox was available",
    "budget": "our time budget ran out",
    "timeout": "a step ran past our time limit",
    "memory_limit": "a step reached our memory limit",
    "process_limit": "a step reached our limit on processes",
    "disk_limit": "a step reached our disk limit",
    "output_limit": "a step reached our limit on output",
    "busy": "our machine was too busy for a failed test to count",
    "sandbox": "a step needs something that our sandbox forbids",
    "missing_tool": "our machine lacks a tool that it needs",
    "blocked_host": "our proxy refused a host that it needs",
    "network": "we could not reach a host that it needs",
    "missing_credential": "it needs a credential that we do not have",
    "needs_input": "it waits for someone to type",
    "no_git_history": "it needs the git history, which our copy lacks",
    "placeholder": "the example has a blank to fill in",
    "fragment": "the example does not run on its own",
    "missing_files": "our copy lacks a submodule, or files that an export leaves out",
    "missing_package": "our registry lacks a package that it needs",
    "registry_login": NEEDS_A_LOGIN,
    "guessed": "the command or its set-up was our guess",
    "no_command_found": "we found no documented command",
    "earlier_failure": "an earlier step failed",
}
