"""May this URL be asked for, and may this address be dialled? No I/O lives here."""
