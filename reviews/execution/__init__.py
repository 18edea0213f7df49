"""Running a stranger's code: what audits and the lab share. It needs no Django."""
