// Mutes dialogs and the console. Each use costs the driver an event, so a page could flood it.

for (const name of ["alert", "confirm", "prompt", "print", "open"]) window[name] = () => null;
const logError = console.error;
for (const name in console) if (typeof console[name] === "function") console[name] = () => {};

// The first few are let through, for `diagnostics`.
let logged = 0;
console.error = (...values) => {
  const short = (value) => (typeof value === "string" ? value.slice(0, 5000) : value);
  if (++logged <= 20) apply(logError, console, values.slice(0, 10).map(short));
};

let errors = 0;
for (const type of ["error", "unhandledrejection"]) {
  apply(addEventListener, window, [type, (event) => ++errors > 20 && event.preventDefault()]);
}
