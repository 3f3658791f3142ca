"""Many studies to one folder of results, which a later run resumes or adds to."""
