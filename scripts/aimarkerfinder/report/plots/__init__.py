"""The plots. Each function returns a matplotlib figure, which `canvas.render_svg` converts."""
