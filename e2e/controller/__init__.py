"""`csrkit controller` and `csrkit approve`, holding only the permissions that deploy/ grants."""
