"""An example biogui plugin, with one fusion method and one matcher."""
