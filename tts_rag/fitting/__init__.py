"""Fitting the calibration on cases with known answers."""
