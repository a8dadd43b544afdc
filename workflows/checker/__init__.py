"""Checking a student's jar or output against the lab's own result."""
