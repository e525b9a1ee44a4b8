// Reads a document's web storage and IndexedDB as one origin of a Playwright storage state, and
// lists the addresses that the document has asked for. Returns null for a document of another origin.
// A database that is larger than `room`, or holds what JSON cannot, is named in `skipped`.
async (origin, room) => {
  if (self.origin !== origin) return null;
  const listed = (storage) =>
    Array.from({ length: storage.length }, (_, at) => storage.key(at))
      .sort()
      .map((name) => ({ name, value: storage.getItem(name) }));
  const done = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  const keyPath = ({ keyPath }) =>
    Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath: keyPath ?? undefined };
  const onlyJson = function (key, value) {
    const given = this[key];
    const isPlain = Array.isArray(given) || Object.getPrototypeOf(given ?? {}) === Object.prototype;
    if (typeof given === "object" && !isPlain) throw new TypeError("Not JSON.");
    return value;
  };
  const storeOf = async (database, name) => {
    const store = database.transaction(name).objectStore(name);
    const indexes = [...store.indexNames].map((each) => {
      const index = store.index(each);
      return { name: each, unique: index.unique, multiEntry: index.multiEntry, ...keyPath(index) };
    });
    const most = room / 100;
    const [keys, values] = await Promise.all(
      [store.getAllKeys(null, most), store.getAll(null, most)].map(done),
    );
    if (keys.length >= most) throw new RangeError("Too large.");
    const records = values.map((value, at) =>
      store.keyPath === null ? { key: keys[at], value } : { value },
    );
    return { name, autoIncrement: store.autoIncrement, ...keyPath(store), indexes, records };
  };

  const databases = [];
  const skipped = [];
  for (const { name, version } of await indexedDB.databases()) {
    let database;
    try {
      database = await done(indexedDB.open(name));
      const names = [...database.objectStoreNames];
      const stores = await Promise.all(names.map((each) => storeOf(database, each)));
      const text = JSON.stringify({ name, version, stores }, onlyJson);
      if (text.length > room) throw new RangeError("Too large.");
      databases.push(JSON.parse(text));
    } catch {
      skipped.push(name);
    } finally {
      database?.close();
    }
  }
  return {
    storage: {
      origin,
      localStorage: listed(localStorage),
      sessionStorage: listed(sessionStorage),
      indexedDB: databases,
    },
    skipped,
    requested: performance.getEntriesByType("resource").map((each) => each.name),
  };
};
