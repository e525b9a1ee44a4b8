// Reads a document's web storage, after replacing its local storage with `entries` if given.
// Returns null when the document is of another origin, or nothing has changed since the last call.
(origin, entries) => {
  if (self.origin !== origin) return null;
  if (entries) {
    localStorage.clear();
    for (const { name, value } of entries) localStorage.setItem(name, value);
  }
  const listed = (storage) =>
    Array.from({ length: storage.length }, (_, at) => storage.key(at))
      .sort()
      .map((name) => ({ name, value: storage.getItem(name) }));
  const now = JSON.stringify({
    localStorage: listed(localStorage),
    sessionStorage: listed(sessionStorage),
  });
  if (now === globalThis.lastRead) return null;
  globalThis.lastRead = now;
  return entries ? null : now;
};
