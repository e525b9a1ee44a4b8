// Serves ?text= as ?type= over HTTP/2, and then does what ?end= says. Prints its port.
import { readFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { gzipSync } from "node:zlib";

const pem = readFileSync(process.argv[2]);
const server = createSecureServer({ key: pem, cert: pem });
const sockets = new Map();
server.on("secureConnection", (socket) => sockets.set(socket.remotePort, socket));
server.on("stream", (stream, headers) => {
  const query = new URL(headers[":path"], "https://site.test").searchParams;
  const head = { "content-type": query.get("type"), "cache-control": "max-age=999" };
  let body = Buffer.from(query.get("text") ?? "");
  if (query.get("framing") === "gzip") {
    body = gzipSync(body, { finishFlush: query.get("end") === "whole" ? 4 : 2 });
    head["content-encoding"] = "gzip";
    head["content-length"] = body.length + (query.get("end") === "whole" ? 0 : 50);
  }
  stream.on("error", () => {});
  stream.respond(head);
  if (query.get("end") === "whole") return stream.end(body);
  // The answer to a ping shows that the browser has what came before it.
  stream.write(body, () =>
    stream.session.ping(() => {
      if (query.get("end") === "reset") stream.destroy(new Error("cut"));
      else sockets.get(stream.session.socket.remotePort).destroy();
    }),
  );
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
