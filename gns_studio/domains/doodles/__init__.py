"""Doodles: objects made of named parts, each of which hangs on an earlier one."""
