"""Approximations of the partition function Z."""
