"""Reviews of tools: claims, measurements, findings and verdicts."""
