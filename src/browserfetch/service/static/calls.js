// The same fetch for a POSIX shell, for Python and for curl.

const shell = (text) => (/^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

// A JSON string is a Python string too.
const python = (value) => (value === true ? "True" : JSON.stringify(value));

export function cliCall({ url, ...options }) {
  const flags = Object.entries(options).flatMap(([name, value]) =>
    value === true ? [`--${name}`] : [`--${name}`, shell(value)],
  );
  // Without a scheme, the URL might be taken for a flag or a command.
  const words = /^https?:/i.test(url)
    ? [shell(url), ...flags]
    : ["fetch", ...flags, "--", shell(url)];
  return ["browserfetch", ...words].join(" ");
}

export function pythonCall({ url, ...options }) {
  const named = Object.entries(options).map(([name, value]) => `${name}=${python(value)}`);
  return [
    "import browserfetch\n",
    `url = ${python(url)}`,
    `page = browserfetch.fetch(${["url", ...named].join(", ")})`,
    "print(page.content)",
  ].join("\n");
}

export function curlCall(request, endpoint, needsToken) {
  return [
    `curl ${endpoint.includes("[") ? "-g " : ""}${shell(endpoint)}`,
    ...(needsToken ? ['-H "Authorization: Bearer $BROWSERFETCH_TOKEN"'] : []),
    "-H 'Content-Type: application/json'",
    `-d ${shell(JSON.stringify(request))}`,
  ].join(" \\\n  ");
}
