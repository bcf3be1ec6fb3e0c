"""Tests of Montanari's statements."""
