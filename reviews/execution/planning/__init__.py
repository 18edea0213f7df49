"""Planning the steps that install a project."""
