"""The kiosk without Qt: its state machine, visitors, settings and self-check."""
