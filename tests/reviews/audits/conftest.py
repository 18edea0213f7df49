from tests.support.audits import audit_forge, lab, sandbox, stand_in  # noqa: F401
