"""The Python interface, which the command line calls. A module imports only what its own job needs."""
