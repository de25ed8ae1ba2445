"""Protocols, their handlers, and agreeing on a version of them."""
