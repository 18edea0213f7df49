"""The kinds of step. Each is one module, which `registry` names."""
