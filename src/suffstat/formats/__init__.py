"""Readers and writers: models, evidence, observations, graphs and samples."""
