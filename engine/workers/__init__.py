"""Runs that outlive a process, or are carried by another one."""
