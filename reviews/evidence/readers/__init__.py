"""What readers of other tools' files share, and reading numbers that people typed."""
