"""From sources to a table of stances: voters, drafts, claims and judges."""
