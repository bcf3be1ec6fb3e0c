"""Tests of Piatkowski and Morik's statements."""
