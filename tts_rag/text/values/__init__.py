"""Whether two short answers name the same value: numbers, units, dates and names."""
