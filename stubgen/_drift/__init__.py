"""Says how stored stubs differ from fresh ones, in terms of the API."""
