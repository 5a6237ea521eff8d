"""One module for each family of programs or containers. `registry` finds them; adding a module adds a format.

A module of programs defines `FORMATS`, a sequence of `Format`. A module of a container defines `read_container`.
"""
