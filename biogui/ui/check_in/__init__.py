"""The Check-in page: the desk and the attendance list."""
