"""The kiosk's window and screens: views of `biogui.kiosk.controller`."""
