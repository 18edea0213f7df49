"""Accounts, invitations, tokens and backups."""
