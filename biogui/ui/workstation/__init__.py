"""The workstation: main window, page registry and startup."""
