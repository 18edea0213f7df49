"""The lab: protocols and packets, run and watched in the sandbox, and their replay."""
