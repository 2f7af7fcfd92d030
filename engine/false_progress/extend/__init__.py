"""Attacks and policies that users bring, made to run among the built-in ones."""
