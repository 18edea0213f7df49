"""Trials that other harnesses ran."""
