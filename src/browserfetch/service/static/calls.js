// The same call for a POSIX shell, for Python and for curl. A request with `query` is a search.
// `allowed` is the allow_private that the call needs outside the service, or false.

const CONTINUED = " \\\n  ";
const shell = (text) => (/^[\w./:,-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

function python(value) {
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  // A JSON string or number is a Python one too.
  if (typeof value !== "object") return JSON.stringify(value);
  const items = Object.entries(value).map((pair) => pair.map(python).join(": "));
  return `{${items.join(", ")}}`;
}

function flags([name, value]) {
  const flag = name.replaceAll("_", "-");
  const each = (repeated, separator) =>
    Object.entries(value).map((pair) => `${repeated} ${shell(pair.join(separator))}`);
  if (typeof value === "boolean") return [value ? `--${flag}` : `--no-${flag}`];
  if (name === "headers") return each("-H", ": ");
  if (name === "cookies") return each("--cookie", "=");
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return [`--${name === "actions" ? "action" : flag} ${shell(text)}`];
}

const imageFile = ({ images = [] }) => images[0] && `image.${images[0].media_type.split("/")[1]}`;

export function cliCall({ url, query = "", ...options }, allowed, result) {
  if (imageFile(result)) options.output = imageFile(result);
  if (allowed) options.allow_private = String(allowed);
  const named = Object.entries(options).flatMap(flags);
  const plain = (query ? [url, query] : [url]).map(shell);
  // A URL without a scheme might be taken for a command, and it or the question for a flag.
  const lines =
    /^https?:/i.test(url) && !query.startsWith("-")
      ? [`${query ? "search " : ""}${plain[0]}`, ...plain.slice(1), ...named]
      : [query ? "search" : "fetch", ...named, `-- ${plain.join(" ")}`];
  return `browserfetch ${lines.join(CONTINUED)}`;
}

export function pythonCall({ url, query = "", ...options }, allowed, result) {
  const named = Object.entries(options).map(([name, value]) => `${name}=${python(value)}`);
  const policy = allowed ? ["policy=policy"] : [];
  const imports = [query ? "BlockingFetcher" : "fetch", ...(allowed ? ["Policy"] : [])];
  const lines = query
    ? [
        `with BlockingFetcher(${policy}) as fetcher:`,
        `    found = fetcher.search(${["url", python(query), ...named].join(", ")})`,
        "print(found.content)",
      ]
    : [`page = fetch(${["url", ...named, ...policy].join(", ")})`, lastLine(result)];
  return [
    `from browserfetch import ${imports.sort().join(", ")}\n`,
    `url = ${python(url)}`,
    ...(allowed ? [`policy = Policy(allow_private=${python(allowed)})`] : []),
    ...lines,
  ].join("\n");
}

function lastLine(page) {
  if (imageFile(page)) return `page.images[0].save(${python(imageFile(page))})`;
  return `print(page.${page.data ? "data" : "content"})`;
}

export function curlCall(request, endpoint, needsToken) {
  return [
    `curl ${endpoint.includes("[") ? "-g " : ""}${shell(endpoint)}`,
    ...(needsToken ? ['-H "Authorization: Bearer $BROWSERFETCH_TOKEN"'] : []),
    "-H 'Content-Type: application/json'",
    `-d ${shell(JSON.stringify(request, null, 2).replaceAll("\n", "\n  "))}`,
  ].join(CONTINUED);
}
