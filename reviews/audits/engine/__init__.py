"""Planning a journey, running it and recording what was seen. It needs no Django."""
