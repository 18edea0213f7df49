"""The sandbox's network. It runs on the host, on sockets that were made inside."""
