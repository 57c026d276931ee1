"""Fakes of what lies outside a DAG: secrets, files, object stores, HTTP, e-mail and SQL.

A worker patches each library once, at its lowest layer, so that the library's own logic still runs. The patch
holds no state. It finds the state of the run in progress through `sandbox.current().service(...)`.

A fake answers from the world and records each effect. If the world has no answer, the fake marks the attempt
with an unknown, and an error that follows from it is not held against the DAG.
"""
