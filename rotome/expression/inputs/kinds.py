"""What a matrix's cell may hold."""

NUMBER = 0
MISSING = 1
MISWRITTEN = 2
"""Looks like a number, but is infinite or has no one reading."""
TEXT = 3
UNREAD = 4
"""Left by the kernel for the general conversion."""
