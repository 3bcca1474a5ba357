"""Trainers of the weights that ship in the package. They are not in the wheel."""
