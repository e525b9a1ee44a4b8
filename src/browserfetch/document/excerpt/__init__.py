"""Takes the part of a document that a call asked for. No I/O lives here."""
