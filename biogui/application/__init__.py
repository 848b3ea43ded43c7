"""Qt-free use cases that the workstation, the kiosk and the commands share."""
