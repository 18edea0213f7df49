"""Developer-experience audits: following a repository's own instructions in the sandbox."""
