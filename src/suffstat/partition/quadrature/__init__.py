"""Piatkowski and Morik's quadrature, as published and improved."""
