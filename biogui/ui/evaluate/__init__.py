"""The Evaluate page. Only `plot` imports pyqtgraph, and only once there is something to draw."""
