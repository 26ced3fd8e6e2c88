"""Steps that users write: `@tp.signal` and `@tp.edit`."""
