"""Hides an optional package of jsonschema's, so that each of Jupyter's programs starts two seconds sooner.

The real one builds a parser when it is imported. It only checks the formats "iri" and "iri-reference",
which no schema of Jupyter's uses.
"""

raise ImportError("hidden by the tests")
