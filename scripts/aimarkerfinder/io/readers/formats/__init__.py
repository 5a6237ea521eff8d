"""One module for each family of programs or containers, which defines `FORMATS` or `CONTAINER_READERS`."""
