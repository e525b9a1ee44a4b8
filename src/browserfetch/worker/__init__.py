"""Child processes for work that a thread could neither cancel nor contain."""
