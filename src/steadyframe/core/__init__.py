"""The loop and the meter. Standard library only."""
