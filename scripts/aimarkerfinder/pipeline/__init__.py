"""The steps, one module each, and `fitting.fit_pipeline`, the only function that sequences them.

Each step imports its heavy libraries when it runs.
"""
