"""The arithmetic between stances and verdicts. Nothing here judges meaning."""
