"""What the registry's records mean. Nothing else in Python decodes flags or metadata.

`fields`, `lineage` and `metadata` load with the package, so they import nothing slow. `origins`,
`schema`, `annotations` and `signature` load when a type or a signature is first asked for.
"""
