"""Runs a `Loop` inside a toolkit. Import the module for yours."""
