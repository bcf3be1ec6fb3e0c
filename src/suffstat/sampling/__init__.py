"""Exact and Gibbs samplers."""
