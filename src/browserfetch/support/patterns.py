"""Regular expressions that are compiled when first used.

The package has several hundred, and one fetch uses a fraction of them.
"""

import re
from typing import Any, cast


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`. Call the result's own methods: functions such as `re.sub` do not take it."""
    return cast(re.Pattern[str], _Deferred(pattern, flags))


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        """Runs once for each method, which is then found on the instance."""
        if name.startswith("_"):  # Copying and pickling ask before `__init__` has run.
            raise AttributeError(name)
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found
